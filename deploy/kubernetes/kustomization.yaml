apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: passerby
resources: [namespace.yaml, ../nats, hub.yaml, edge.yaml]

# Add `newName` for your registry.
images:
  - {name: passerby, newTag: 0.1.0}

# The number of edges. Change it here and apply: `kubectl scale` would not tell the others.
replicas:
  - {name: edge, count: 2}

configMapGenerator:
  - name: site
    files: [site.yaml]
    options: {disableNameSuffixHash: true}

patches:
  - path: pod.yaml
    target: {kind: StatefulSet, name: hub|edge}

replacements:
  - source: {kind: StatefulSet, name: edge, fieldPath: spec.replicas}
    targets:
      - select: {kind: StatefulSet, name: hub|edge}
        fieldPaths: ["spec.template.spec.containers.[name=passerby].env.[name=EDGES].value"]
