# What the hub and the edges share.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: hub-and-edge
spec:
  template:
    metadata:
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9480"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        # Otherwise every start would open the private files to the group.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: passerby
          image: passerby
          env:
            - {name: EDGES, value: set by kustomization.yaml}
          ports:
            - {name: metrics, containerPort: 9480}
          startupProbe:
            httpGet: {path: /livez, port: metrics}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /livez, port: metrics}
            timeoutSeconds: 6
          # A broker that is down fails neither check: an edge spools, and the hub still serves its log.
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            timeoutSeconds: 6
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: site, mountPath: /etc/passerby, readOnly: true}
            - {name: authority, mountPath: /etc/passerby-tls, readOnly: true}
            - {name: data, mountPath: /var/lib/passerby}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - name: site
          configMap: {name: site}
        - name: authority
          secret:
            secretName: nats-tls
            items:
              - {key: ca.crt, path: ca.crt}
        - name: scratch
          emptyDir: {sizeLimit: 256Mi}
