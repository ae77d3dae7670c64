# An example that has not been applied to a cluster. README.md says how to make
# the ConfigMap and the Secret, both named mcpctl.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: mcpctl
spec:
  # Sessions and local servers live in one process.
  replicas: 1
  selector:
    matchLabels: { app: mcpctl }
  template:
    metadata:
      labels: { app: mcpctl }
    spec:
      automountServiceAccountToken: false
      # The Service's name would otherwise fill the environment with MCPCTL_* variables.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: mcpctl
          image: registry.example.com/mcpctl:latest
          args: [serve, --http, "0.0.0.0:8080", --strict, --allow-host, "mcpctl,mcpctl.default.svc.cluster.local"]
          envFrom:
            - secretRef: { name: mcpctl }
          ports:
            - { name: http, containerPort: 8080 }
          readinessProbe:
            httpGet: { path: /healthz, port: http }
          livenessProbe:
            httpGet: { path: /healthz, port: http }
          resources:
            requests: { cpu: 50m, memory: 128Mi }
            limits: { memory: 512Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: config, mountPath: /etc/mcpctl, readOnly: true }
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: config
          configMap: { name: mcpctl }
        # Use a persistent volume for logins, or for a server's data, to outlive the pod.
        - name: data
          emptyDir: {}
        - name: tmp
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: mcpctl
spec:
  selector: { app: mcpctl }
  ports:
    - { name: http, port: 8080, targetPort: http }
