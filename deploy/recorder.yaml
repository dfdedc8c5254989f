# A flight recorder: keeps every replica change of the cluster, long after its events are gone.
# No image is published. Build one with deploy/Dockerfile, and put its name below. See docs/keeping.md.
apiVersion: v1
kind: Namespace
metadata:
  name: whyscale
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: recorder
  namespace: whyscale
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: whyscale-recorder
rules:
  - apiGroups: [""]
    resources: [events, replicationcontrollers]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [deployments, replicasets, statefulsets]
    verbs: [list, watch]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [list, watch]
  - apiGroups: [batch]
    resources: [cronjobs]
    verbs: [list, watch]
  # Says in which field a custom resource keeps its count.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get]
  # Add-ons. Remove those that you do not run, and add any that the recorder's log says it may not watch.
  - apiGroups: [keda.sh]
    resources: [scaledobjects]
    verbs: [list, watch]
  - apiGroups: [argoproj.io]
    resources: [rollouts]
    verbs: [list, watch]
  - apiGroups: [autoscaling.alibabacloud.com]
    resources: [cronhorizontalpodautoscalers]
    verbs: [list, watch]
  - apiGroups: [apps.openshift.io]
    resources: [deploymentconfigs]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: whyscale-recorder
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: whyscale-recorder
subjects:
  - kind: ServiceAccount
    name: recorder
    namespace: whyscale
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: recordings
  namespace: whyscale
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 1Gi
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: recorder
  namespace: whyscale
spec:
  replicas: 1
  # One file takes one recorder.
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app.kubernetes.io/name: whyscale-recorder
  template:
    metadata:
      labels:
        app.kubernetes.io/name: whyscale-recorder
    spec:
      serviceAccountName: recorder
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        fsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: recorder
          image: registry.invalid/kubectl-whyscale:build-your-own
          args: [watch, -A, --record=/recordings/cluster.jsonl, --record-limit=32]
          resources:
            requests:
              cpu: 20m
              memory: 64Mi
            limits:
              memory: 512Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: recordings
              mountPath: /recordings
              subPath: whyscale
      volumes:
        - name: recordings
          persistentVolumeClaim:
            claimName: recordings
