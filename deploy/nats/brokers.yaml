apiVersion: v1
kind: Service
metadata:
  name: nats
spec:
  clusterIP: None
  # The brokers have to find each other before any of them is ready.
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/component: nats}
  ports:
    - {name: clients, port: 4222}
    - {name: routes, port: 6222}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: nats
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/component: nats}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: nats
spec:
  serviceName: nats
  replicas: 3
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app.kubernetes.io/component: nats}
  template:
    metadata:
      labels: {app.kubernetes.io/component: nats}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/component: nats}
      containers:
        - name: nats
          image: nats:2.10-alpine
          command: [nats-server, --config, /etc/nats/config/nats.conf]
          env:
            - name: SERVER_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            - name: ROUTES
              value: '["nats://nats-0.nats:6222", "nats://nats-1.nats:6222", "nats://nats-2.nats:6222"]'
            - name: HUB_PASSWORD
              valueFrom:
                secretKeyRef: {name: nats-logins, key: hub}
            - name: EDGE_PASSWORD
              valueFrom:
                secretKeyRef: {name: nats-logins, key: edge}
          ports:
            - {name: clients, containerPort: 4222}
            - {name: routes, containerPort: 6222}
            - {name: monitor, containerPort: 8222}
          # The full check fails without a quorum, which restarting the survivors would not mend.
          livenessProbe:
            tcpSocket: {port: monitor}
          readinessProbe:
            httpGet: {path: /healthz, port: monitor}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/nats/config, readOnly: true}
            - {name: tls, mountPath: /etc/nats/tls, readOnly: true}
            - {name: data, mountPath: /var/lib/nats}
      volumes:
        - name: config
          configMap: {name: nats}
        - name: tls
          secret: {secretName: nats-tls}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 4Gi}
