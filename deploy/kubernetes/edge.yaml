apiVersion: v1
kind: Service
metadata:
  name: edge
spec:
  clusterIP: None
  selector: {app.kubernetes.io/component: edge}
  ports:
    - {name: metrics, port: 9480}
---
# `edges: N` in the config names the edges edge-0, edge-1 and so on, as this does its pods.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: edge
spec:
  serviceName: edge
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app.kubernetes.io/component: edge}
  template:
    metadata:
      labels: {app.kubernetes.io/component: edge}
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/component: edge}
      containers:
        - name: passerby
          args: [run, /etc/passerby/site.yaml, --role, edge, --host, $(POD_NAME)]
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            - {name: NATS_USERNAME, value: edge}
            - name: NATS_PASSWORD
              valueFrom:
                secretKeyRef: {name: nats-logins, key: edge}
          envFrom:
            - secretRef: {name: cameras}
          # The supervisor takes the processor limit as its number of cores.
          resources:
            requests: {cpu: "2", memory: 2Gi}
            limits: {cpu: "2", memory: 3Gi}
  # The spool, which has to outlive the pod.
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 4Gi}
