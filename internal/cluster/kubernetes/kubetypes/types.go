// Package kubetypes has the few of Kubernetes' types that Spark fills in, and
// the shape of a whole pod for reading templates. Linking k8s.io/api for them
// would slow every start of spark-submit; the tests check both against it.
package kubetypes

// ObjectMeta is an object's metadata.
type ObjectMeta struct {
	Name        string            `json:"name"`
	Namespace   string            `json:"namespace"`
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
}

// A Pod lacks its containers, which are laid over the template one by one.
type Pod struct {
	ObjectMeta `json:"metadata"`
	Spec       struct {
		RestartPolicy            string            `json:"restartPolicy"`
		NodeSelector             map[string]string `json:"nodeSelector"`
		SchedulerName            string            `json:"schedulerName"`
		ServiceAccountName       string            `json:"serviceAccountName"`
		DeprecatedServiceAccount string            `json:"serviceAccount"`
		ImagePullSecrets         []Reference       `json:"imagePullSecrets"`
		Volumes                  []Volume          `json:"volumes"`
	} `json:"spec"`
}

// A Reference names an object in the same namespace.
type Reference struct {
	Name string `json:"name"`
}

// A Container is the driver's.
type Container struct {
	Name            string          `json:"name"`
	Image           string          `json:"image"`
	ImagePullPolicy string          `json:"imagePullPolicy"`
	Args            []string        `json:"args"`
	Env             []EnvVar        `json:"env"`
	Ports           []ContainerPort `json:"ports"`
	Resources       Resources       `json:"resources"`
	VolumeMounts    []VolumeMount   `json:"volumeMounts"`
	SecurityContext struct {
		AllowPrivilegeEscalation *bool `json:"allowPrivilegeEscalation"`
	} `json:"securityContext"`
}

// An EnvVar has a value, or one source for it.
type EnvVar struct {
	Name      string `json:"name"`
	Value     string `json:"value"`
	ValueFrom struct {
		FieldRef struct {
			APIVersion string `json:"apiVersion"`
			FieldPath  string `json:"fieldPath"`
		} `json:"fieldRef"`
		SecretKeyRef struct {
			Name string `json:"name"`
			Key  string `json:"key"`
		} `json:"secretKeyRef"`
	} `json:"valueFrom"`
}

// A ContainerPort is a port that the driver listens on.
type ContainerPort struct {
	Name          string `json:"name"`
	ContainerPort int    `json:"containerPort"`
	Protocol      string `json:"protocol"`
}

// Resources maps names such as "cpu" to quantities such as "500m".
type Resources struct {
	Requests map[string]string `json:"requests"`
	Limits   map[string]string `json:"limits"`
}

// A VolumeMount places a volume in a container.
type VolumeMount struct {
	Name        string `json:"name"`
	MountPath   string `json:"mountPath"`
	SubPath     string `json:"subPath"`
	SubPathExpr string `json:"subPathExpr"`
	ReadOnly    bool   `json:"readOnly"`
}

// A Volume is a named VolumeSource.
type Volume struct {
	Name string `json:"name"`
	VolumeSource
}

// A VolumeSource has one of its fields set.
type VolumeSource struct {
	EmptyDir  *EmptyDir `json:"emptyDir"`
	ConfigMap struct {
		Name  string      `json:"name"`
		Items []KeyToPath `json:"items"`
	} `json:"configMap"`
	Secret struct {
		SecretName string `json:"secretName"`
	} `json:"secret"`
	HostPath struct {
		Path string  `json:"path"`
		Type *string `json:"type"`
	} `json:"hostPath"`
	NFS struct {
		Path   string `json:"path"`
		Server string `json:"server"`
	} `json:"nfs"`
	PersistentVolumeClaim struct {
		ClaimName string `json:"claimName"`
		ReadOnly  bool   `json:"readOnly"`
	} `json:"persistentVolumeClaim"`
}

// An EmptyDir is scratch space.
type EmptyDir struct {
	Medium    string `json:"medium"`
	SizeLimit string `json:"sizeLimit"`
}

// A KeyToPath makes a file of one key of a ConfigMap.
type KeyToPath struct {
	Key  string `json:"key"`
	Path string `json:"path"`
	Mode int    `json:"mode"`
}

// Data is a ConfigMap, or a Secret if its values are in base64.
type Data struct {
	Immutable bool              `json:"immutable"`
	Data      map[string]string `json:"data"`
}

// A Service gives the driver a name in DNS.
type Service struct {
	ObjectMeta `json:"metadata"`
	Spec       ServiceSpec `json:"spec"`
}

// ServiceSpec is the body of a Service.
type ServiceSpec struct {
	ClusterIP                string            `json:"clusterIP"`
	IPFamilyPolicy           string            `json:"ipFamilyPolicy"`
	IPFamilies               []string          `json:"ipFamilies"`
	PublishNotReadyAddresses bool              `json:"publishNotReadyAddresses"`
	Ports                    []ServicePort     `json:"ports"`
	Selector                 map[string]string `json:"selector"`
}

// A ServicePort leads to a ContainerPort.
type ServicePort struct {
	Name        string `json:"name"`
	Port        int    `json:"port"`
	TargetPort  int    `json:"targetPort"`
	AppProtocol string `json:"appProtocol"`
}

// A Claim is a PersistentVolumeClaim.
type Claim struct {
	ObjectMeta `json:"metadata"`
	Spec       struct {
		StorageClassName *string   `json:"storageClassName"`
		AccessModes      []string  `json:"accessModes"`
		Resources        Resources `json:"resources"`
	} `json:"spec"`
}

// A NetworkPolicy says who may reach the pods that it selects.
type NetworkPolicy struct {
	ObjectMeta `json:"metadata"`
	Spec       struct {
		Peer
		Ingress []IngressRule `json:"ingress"`
	} `json:"spec"`
}

// An IngressRule lets peers in.
type IngressRule struct {
	From []Peer `json:"from"`
}

// A Peer is the pods that have some labels.
type Peer struct {
	PodSelector struct {
		MatchLabels map[string]string `json:"matchLabels"`
	} `json:"podSelector"`
}
