PYTHON ?= python3
BIN := .venv/bin
# The oldest gRPC that the client supports: stubs demand a runtime at least as new as their generator.
STUB_GENERATOR := grpcio-tools==1.75.1
# minicdcl does the work of MiniSat and of Kissat's presets, so they are left out.
MEMBERS := kissat,cadical,glucose,minicdcl,cryptominisat,lookahead,counting,symmetry,probsat,$\
	ddfw,paws,planted,simulation,circuit-minicdcl,reencode-minicdcl,reencode-kissat,sweep-minicdcl
# The two probing groups are left out: they take two thirds of the features' time, and choose no better.
GROUPS := size,variable_clause_graph,balance,horn,circuit,variable_graph,clause_graph,structure,lp,dpll
SCENARIOS ?= scenarios/corpus-train scenarios/workloads-train scenarios/workloads-test scenarios/rand3sat-loose
BUNDLE ?= server/satfolio_server/default.bundle

.PHONY: demo test lint stubs bundle

demo: .venv/installed
	PATH="$(CURDIR)/$(BIN):$$PATH" examples/demo.sh

test: .venv/installed
	$(BIN)/pytest -q

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

stubs:
	$(PYTHON) -m venv .venv-stubs
	.venv-stubs/bin/pip install -q $(STUB_GENERATOR)
	.venv-stubs/bin/python -m grpc_tools.protoc -Isatfolio_client/v1=proto/satfolio/v1 \
		--python_out=client --pyi_out=client --grpc_python_out=client proto/satfolio/v1/satfolio.proto

bundle: .venv/installed
	$(BIN)/satfolio train $(SCENARIOS) --solvers $(MEMBERS) --groups $(GROUPS) --out $(BUNDLE)

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e '.[dev]'
	$(BIN)/pip install -q --no-deps cpmpy  # The tests need none of the OR-Tools that it would bring.
	$(BIN)/python -m compileall -q client models server
	touch $@
