apiVersion: v1
kind: Namespace
metadata:
  name: passerby
  labels:
    pod-security.kubernetes.io/enforce: restricted
