# Needs the secrets salvo-secrets and salvo-config: see docs/deploying.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [redis.yaml, api.yaml, worker.yaml]
images:
  - name: salvo
    newName: registry.example.com/salvo
    newTag: 0.3.0
