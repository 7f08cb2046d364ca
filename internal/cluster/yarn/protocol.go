package yarn

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/firesteel-spark/firesteel/internal/hadoop/rpc"
	"github.com/firesteel-spark/firesteel/internal/hadoop/wire"
)

// The field numbers in this package are those of Hadoop's yarn_protos.proto
// and yarn_service_protos.proto.

// An appID is the time at which a ResourceManager started, and a serial number.
type appID struct{ started, serial int64 }

func parseID(text string) (appID, error) {
	if parts := strings.Split(text, "_"); len(parts) == 3 && parts[0] == "application" {
		started, err1 := strconv.ParseUint(parts[1], 10, 63)
		serial, err2 := strconv.ParseUint(parts[2], 10, 31)
		if err1 == nil && err2 == nil {
			return appID{int64(started), int64(serial)}, nil
		}
	}
	return appID{}, fmt.Errorf("%q is not the id of a YARN application, which has the form application_TIME_NUMBER", text)
}

func (id appID) String() string { return fmt.Sprintf("application_%d_%04d", id.started, id.serial) }

func (id appID) encode() wire.Message { return wire.Message(nil).Int(1, id.serial).Int(2, id.started) }

// holding returns the usual request: a message with one other in it.
func holding(payload []byte) wire.Message { return wire.Message(nil).Bytes(1, payload) }

func notFound(err error) bool { return rpc.Threw(err, "ApplicationNotFoundException") }

// newApplication returns an unused id, and the most memory that a container may have, in MiB.
func (m *manager) newApplication(ctx context.Context) (appID, int64, error) {
	reply, err := m.ask(ctx, "getNewApplication", nil)
	if err != nil {
		return appID{}, 0, err
	}
	id, most := reply.Message(1), reply.Message(2).Int(1)
	return appID{started: id.Int(2), serial: id.Int(1)}, most, reply.Err()
}

// submit sends a submission until a server may have taken it, and no more.
func (m *manager) submit(ctx context.Context, submission wire.Message) error {
	_, err := m.call(ctx, "submitApplication", holding(submission), unserved)
	return err
}

func (m *manager) report(ctx context.Context, id appID) (report, error) {
	reply, err := m.ask(ctx, "getApplicationReport", holding(id.encode()))
	if err != nil {
		return report{}, err
	}
	return decodeReport(reply.Message(1))
}

// kill returns when the application has ended.
func (m *manager) kill(ctx context.Context, id appID) error {
	for pause := polling(); ; {
		reply, err := m.ask(ctx, "forceKillApplication", holding(id.encode()))
		if err != nil || reply.Int(1) != 0 {
			return err
		}
		if err := pause.wait(ctx); err != nil {
			return err
		}
	}
}

// logPage returns the URL of the logs of an attempt's ApplicationMaster, while it runs.
func (m *manager) logPage(ctx context.Context, attempt []byte) (string, error) {
	reply, err := m.ask(ctx, "getApplicationAttemptReport", holding(attempt))
	if err != nil {
		return "", err
	}
	if reply, err = m.ask(ctx, "getContainerReport", holding(reply.Message(1).Bytes(7))); err != nil {
		return "", err
	}
	return reply.Message(1).Text(8), reply.Err()
}
