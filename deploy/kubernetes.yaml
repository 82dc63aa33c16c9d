# Three replicas with TLS and tokens. docs/containers.md says how to make the two secrets.
apiVersion: v1
kind: Service
metadata:
  name: satfolio
  labels: {app.kubernetes.io/name: satfolio}
spec:
  # Headless: the name gives every ready replica's address. A virtual address would pin each client to one.
  clusterIP: None
  selector: {app.kubernetes.io/name: satfolio}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc}
    - {name: metrics, port: 9464, targetPort: metrics}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: satfolio
  labels: {app.kubernetes.io/name: satfolio}
spec:
  serviceName: satfolio
  replicas: 3
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app.kubernetes.io/name: satfolio}
  template:
    metadata:
      labels: {app.kubernetes.io/name: satfolio}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      terminationGracePeriodSeconds: 30 # Above the drain timeout.
      enableServiceLinks: false # They would put SATFOLIO_PORT and the like among the settings.
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: satfolio}
      containers:
        - name: satfolio
          image: satfolio:0.1.0 # Replace this with its name in your registry.
          env:
            - {name: SATFOLIO_TLS_CERT, value: /etc/satfolio/tls/tls.crt}
            - {name: SATFOLIO_TLS_KEY, value: /etc/satfolio/tls/tls.key}
            - {name: SATFOLIO_CALLERS, value: /etc/satfolio/callers/callers.toml}
            # gRPC probes come from outside the pod, and cannot use TLS.
            - {name: SATFOLIO_HEALTH_LISTEN, value: "0.0.0.0:50052"}
            - {name: SATFOLIO_METRICS_LISTEN, value: "0.0.0.0:9464"}
            - {name: SATFOLIO_DRAIN_TIMEOUT, value: "20"}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: health, containerPort: 50052}
            - {name: metrics, containerPort: 9464}
          startupProbe:
            grpc: {port: 50052}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 90
          readinessProbe:
            grpc: {port: 50052}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            grpc: {port: 50052}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          resources: # The daemon fits its workers and their memory to the limits.
            requests: {cpu: "2", memory: 8Gi}
            limits: {cpu: "2", memory: 8Gi}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: state, mountPath: /var/lib/satfolio}
            - {name: tls, mountPath: /etc/satfolio/tls, readOnly: true}
            - {name: callers, mountPath: /etc/satfolio/callers, readOnly: true}
      volumes:
        - name: tls
          secret: {secretName: satfolio-tls, defaultMode: 0440}
        - name: callers
          secret: {secretName: satfolio-callers, defaultMode: 0440}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 40Gi} # Above the default job-space.
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: satfolio
  labels: {app.kubernetes.io/name: satfolio}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: satfolio}
