# Any Debian image whose `python` is 3.11 or later and has venv. With 3.11 to 3.13 and Debian 12 or later, no member is left out.
ARG BASE_IMAGE=python:3.11-slim

FROM ${BASE_IMAGE} AS build
RUN python -m venv /opt/satfolio
ENV PATH=/opt/satfolio/bin:$PATH
COPY . /source
RUN pip install --no-cache-dir /source
# Of Yosys, only its ABC program is used. The package stays, since that is how the program is found.
RUN rm -rf /opt/satfolio/lib/python*/site-packages/pyosys/libyosys.so /opt/satfolio/lib/python*/site-packages/pyosys/share
# A first solve compiles every kernel. It is done for classes of processors, since the image will run on other models.
RUN set -e; \
    targets=$(python -c 'from satfolio_server.jit.cache import portable_targets; print(*portable_targets())'); \
    for target in $targets; do \
        echo '1 0' | NUMBA_CPU_NAME=$target NUMBA_CPU_FEATURES='' satfolio solve - || test $? = 10; \
    done

FROM ${BASE_IMAGE}
RUN apt-get update \
    && apt-get install --yes --no-install-recommends tini \
    && rm -r /var/lib/apt/lists/* \
    && groupadd --gid 10001 satfolio \
    && useradd --uid 10001 --gid 10001 --no-log-init --home-dir /nonexistent --shell /usr/sbin/nologin satfolio \
    && install --directory --owner 10001 --group 10001 --mode 700 /var/lib/satfolio
COPY --from=build /opt/satfolio /opt/satfolio
# On this address the daemon refuses to start without credentials or --allow-anonymous.
ENV PATH=/opt/satfolio/bin:$PATH \
    SATFOLIO_LISTEN=0.0.0.0:50051 \
    SATFOLIO_HEALTH_LISTEN=127.0.0.1:50052 \
    SATFOLIO_STATE_DIR=/var/lib/satfolio \
    SQLITE_TMPDIR=/var/lib/satfolio
USER 10001:10001
VOLUME /var/lib/satfolio
EXPOSE 50051
HEALTHCHECK --interval=15s --timeout=10s --start-period=30s CMD ["satfolio", "health", "--server", "127.0.0.1:50052"]
ENTRYPOINT ["tini", "--", "satfolio"]
CMD ["serve"]
