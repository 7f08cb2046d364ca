// Package kubernetes submits in cluster mode without a JVM. Package manifest
// says what to create and package kubeapi makes the calls; this package orders
// them, undoes them after a failure, and follows the driver.
package kubernetes

import (
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/firesteel-spark/firesteel/internal/cluster"
	"github.com/firesteel-spark/firesteel/internal/cluster/kubernetes/kubeapi"
	"github.com/firesteel-spark/firesteel/internal/cluster/kubernetes/manifest"
	"github.com/firesteel-spark/firesteel/internal/diag"
)

type client struct {
	cluster.Target
	api *kubeapi.Client
	// apiErr is why there is no api. A dry run does not mind.
	apiErr error
	hadoop func() (*hadoopSide, error)

	// waits, interval and grace are stock's settings for waiting and killing.
	waits    bool
	interval time.Duration
	grace    *int64
}

// New returns a client for the target.
func New(target cluster.Target) (cluster.Client, error) {
	if err := target.CheckJVM(""); err != nil {
		return nil, err
	}
	c := &client{Target: target}
	conf := c.Settings()
	c.waits = conf.Bool("spark.kubernetes.submission.waitAppCompletion", true)
	c.interval = conf.Duration(intervalKey, time.Second, time.Millisecond)
	if _, ok := conf.Lookup(graceKey); ok {
		c.grace = new(int64(conf.Duration(graceKey, 0, time.Second) / time.Second))
	}
	if err := conf.Err(); err != nil {
		return nil, err
	}
	if c.interval <= 0 {
		return nil, errors.New(intervalKey + " must be a positive time")
	}
	c.api, c.apiErr = kubeapi.New(target.Host, target.Master, target.Conf, target.Log)
	if refusal, ok := errors.AsType[*diag.NeedsJVM](c.apiErr); ok {
		return nil, refusal
	}
	c.hadoop = sync.OnceValues(c.loadHadoop)
	return c, nil
}

const (
	intervalKey = "spark.kubernetes.report.interval"
	graceKey    = "spark.kubernetes.appKillPodDeletionGracePeriod"
)

func (c *client) Close() error {
	if c.api != nil {
		c.api.Close()
	}
	return nil
}

func refTo(o manifest.Object) kubeapi.Ref {
	return kubeapi.Ref{APIVersion: o.Kind.APIVersion, Resource: o.Kind.Resource, Namespace: o.Namespace, Name: o.Name}
}

func podRef(namespace, name string) kubeapi.Ref {
	return refTo(manifest.Object{Kind: manifest.Pod, Namespace: namespace, Name: name})
}

// advise adds a hint to the failures that have a usual cause.
func advise(err error) error {
	const prefix = "spark.kubernetes.authenticate.submission"
	switch failure := kubeapi.Of(err); {
	case failure.Untrusted():
		return diag.Hint(err, "name the cluster's certificate authority in the kubeconfig or in %s.caCertFile", prefix)
	case failure.Code == http.StatusUnauthorized:
		return diag.Hint(err, "the credentials come from the kubeconfig, the pod's service account or %s.*; they may have expired", prefix)
	case failure.Reason == kubeapi.AlreadyExists:
		return diag.Hint(err, "a finished driver keeps its name until it is deleted, which --kill NAMESPACE:NAME does")
	default:
		return err
	}
}
