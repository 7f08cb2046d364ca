package standalone

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/firesteel-spark/firesteel/internal/java/javaser"
)

const (
	// surveyPause spares the master, whose state can be large.
	surveyPause = 10 * time.Second
	maxOverview = 32 << 20
)

// A survey is what neither gateway tells of a driver, and the master's web UI
// does. A wait goes on without it.
type survey struct {
	surveyed time.Time
	// surveyedWorker is the worker that the driver had then, if any.
	surveyedWorker string
	surveyErr      error
	workerUI       string
	obstacle       string
}

// An overview is the part of the web UI's /json that matters here.
type overview struct {
	Workers       []worker
	ActiveDrivers []demand
}

type worker struct {
	ID, State, WebUIAddress              string
	Cores, CoresFree, Memory, MemoryFree int
}

type demand struct {
	ID            string
	Cores, Memory int
}

// resurvey looks again if the driver has found a worker, or is still without.
func (d *driver) resurvey(ctx context.Context) {
	worker := d.latest.WorkerID
	lacking := d.latest.DriverState == "SUBMITTED" || worker != "" && d.workerUI == ""
	moved := worker != "" && worker != d.surveyedWorker
	if !moved && (!lacking || time.Since(d.surveyed) < surveyPause) {
		return
	}
	o, err := d.masters[d.active.Load()].overview(ctx)
	d.survey = survey{surveyed: time.Now(), surveyedWorker: worker, surveyErr: err}
	for _, w := range o.Workers {
		if w.ID == worker {
			d.workerUI = strings.TrimSuffix(w.WebUIAddress, "/")
		}
	}
	for _, need := range o.ActiveDrivers {
		if need.ID == d.id {
			d.obstacle = o.obstacle(need)
		}
	}
}

func (s *survey) page(path, id, stream string) string {
	return s.workerUI + path + "?" + url.Values{"driverId": {id}, "logType": {stream}}.Encode()
}

func (d *driver) logPage() string {
	if d.workerUI == "" {
		return ""
	}
	return d.page("/logPage/", d.id, "stderr")
}

// obstacle says why no worker can take a driver, if size or load is why.
func (o overview) obstacle(need demand) string {
	alive := slices.DeleteFunc(slices.Clone(o.Workers), func(w worker) bool { return w.State != "ALIVE" })
	var cores, memory int
	var fits, fitsNow bool
	for _, w := range alive {
		cores, memory = max(cores, w.Cores), max(memory, w.Memory)
		fits = fits || w.Cores >= need.Cores && w.Memory >= need.Memory
		fitsNow = fitsNow || w.CoresFree >= need.Cores && w.MemoryFree >= need.Memory
	}
	both := fmt.Sprintf("%d MiB of memory and %d core(s)", need.Memory, need.Cores)
	switch {
	case len(alive) == 0:
		return "the master has no live worker"
	case memory < need.Memory:
		return fmt.Sprintf("no worker has %d MiB of memory; the largest has %d MiB", need.Memory, memory)
	case cores < need.Cores:
		return fmt.Sprintf("no worker has %d cores; the largest has %d", need.Cores, cores)
	case !fits:
		return "no worker has both " + both
	case !fitsNow:
		return "the workers are busy: none has " + both + " free"
	default:
		return ""
	}
}

func (m *master) overview(ctx context.Context) (overview, error) {
	var o overview
	port, err := m.uiPort(ctx)
	if err != nil {
		return o, err
	}
	page, err := m.fetch(ctx, "http://"+net.JoinHostPort(m.base.Hostname(), port)+"/json/", maxOverview)
	if err != nil {
		return o, err
	}
	return o, json.Unmarshal(page, &o)
}

// uiPort asks the RPC gateway. The REST gateway does not tell, so there the
// settings that the master itself would read have to do.
func (m *master) uiPort(ctx context.Context) (string, error) {
	if !m.speaksRPC.Load() {
		return cmp.Or(m.Conf["spark.master.ui.port"], m.Host.Vars["SPARK_MASTER_WEBUI_PORT"], "8080"), nil
	}
	request, err := m.codec.portsRequest()
	if err != nil {
		return "", err
	}
	ports, err := m.callRPC(ctx, request)
	return strconv.Itoa(int(javaser.Field[int32](ports, "webUIPort"))), err
}

// fetch reads a page of a web UI, which may redirect to HTTPS.
func (c *client) fetch(ctx context.Context, address string, limit int64) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.timeout, errSilent)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	response, err := (&http.Client{Transport: c.http}).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", address, response.Status)
	}
	return io.ReadAll(io.LimitReader(response.Body, limit))
}
