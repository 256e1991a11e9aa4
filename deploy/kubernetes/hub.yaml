apiVersion: v1
kind: Service
metadata:
  name: hub
spec:
  selector: {app.kubernetes.io/component: hub}
  ports:
    - {name: web, port: 8480}
---
# A StatefulSet never runs two of the same pod, and the log takes one writer.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: hub
spec:
  serviceName: hub
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/component: hub}
  template:
    metadata:
      labels: {app.kubernetes.io/component: hub}
    spec:
      containers:
        - name: passerby
          args: [run, /etc/passerby/site.yaml, --role, hub]
          env:
            - {name: NATS_USERNAME, value: hub}
            - name: NATS_PASSWORD
              valueFrom:
                secretKeyRef: {name: nats-logins, key: hub}
          ports:
            - {name: web, containerPort: 8480}
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {memory: 3Gi}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          # Twice the default retention.size, which leaves room for a backup.
          requests: {storage: 20Gi}
