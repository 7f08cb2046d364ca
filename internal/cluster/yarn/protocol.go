package yarn

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/firesteel-spark/firesteel/internal/hadoop/rpc"
	"github.com/firesteel-spark/firesteel/internal/hadoop/wire"
)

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

func (id appID) encode() wire.Message {
	return wire.Message(nil).Int(appIDSerial, id.serial).Int(appIDStarted, id.started)
}

func decodeID(fields wire.Fields) appID {
	return appID{started: fields.Int(appIDStarted), serial: fields.Int(appIDSerial)}
}

// containerName spells a ContainerIdProto. The high bits of its number count
// the restarts of the ResourceManager.
func (id appID) containerName(container wire.Fields) string {
	const serialBits = 40
	number, epoch := container.Int(containerIDNumber), ""
	if number>>serialBits > 0 {
		epoch = fmt.Sprintf("e%02d_", number>>serialBits)
	}
	return fmt.Sprintf("container_%s%d_%04d_%02d_%06d", epoch, id.started, id.serial,
		container.Message(containerIDAttempt).Int(attemptIDNumber), number&(1<<serialBits-1))
}

// requestOf returns the usual request: a message with one other in it.
func requestOf(payload []byte) wire.Message { return wire.Message(nil).Bytes(onlyField, payload) }

func notFound(err error) bool { return rpc.Threw(err, "ApplicationNotFoundException") }

// newApplication returns an unused id, and the most memory that a container may have, in MiB.
func (rm *resourceManager) newApplication(ctx context.Context) (appID, int64, error) {
	reply, err := rm.callIdempotent(ctx, "getNewApplication", nil)
	if err != nil {
		return appID{}, 0, err
	}
	return decodeID(reply.Message(newAppID)), reply.Message(newAppMaxCapability).Int(capabilityMemory), reply.Err()
}

// submit sends a submission until a server may have taken it, and no more.
func (rm *resourceManager) submit(ctx context.Context, submission wire.Message) error {
	_, err := rm.call(ctx, "submitApplication", requestOf(submission), notServed)
	return err
}

func (rm *resourceManager) report(ctx context.Context, id appID) (report, error) {
	reply, err := rm.callIdempotent(ctx, "getApplicationReport", requestOf(id.encode()))
	if err != nil {
		return report{}, err
	}
	return decodeReport(reply.Message(onlyField))
}

// reportOrUnknown is report, with an id that the server does not know as a state.
func (rm *resourceManager) reportOrUnknown(ctx context.Context, id appID) (report, error) {
	latest, err := rm.report(ctx, id)
	if notFound(err) {
		return report{state: unknownID}, nil
	}
	return latest, err
}

// applications yields the reports that match a GetApplicationsRequest. The protocol has no pages.
func (rm *resourceManager) applications(ctx context.Context, query wire.Message) iter.Seq2[report, error] {
	return func(yield func(report, error) bool) {
		reply, err := rm.callIdempotent(ctx, "getApplications", query)
		if err = cmp.Or(err, reply.Err()); err != nil {
			yield(report{}, err)
			return
		}
		for _, encoded := range reply.Repeated(onlyField) {
			if r, err := decodeReport(wire.Parse(encoded)); !yield(r, err) || err != nil {
				return
			}
		}
	}
}

// kill returns when the application has ended.
func (rm *resourceManager) kill(ctx context.Context, id appID) error {
	for poll := rm.newPoll(fmt.Sprintf("%s to be killed", id)); ; {
		reply, err := rm.callIdempotent(ctx, "forceKillApplication", requestOf(id.encode()))
		if completed := reply.Int(onlyField) != 0; err != nil || completed {
			return err
		}
		if err := poll.wait(ctx); err != nil {
			return err
		}
	}
}

// An attempt is one start of the ApplicationMaster, which holds the driver.
type attempt struct {
	number int64
	// container is the name of its container, and containerID the encoded id.
	container   string
	containerID []byte
	ended       bool
}

// attempts returns those that have been given a container, oldest first.
func (rm *resourceManager) attempts(ctx context.Context, id appID) ([]attempt, error) {
	reply, err := rm.callIdempotent(ctx, "getApplicationAttempts", requestOf(id.encode()))
	if err != nil {
		return nil, err
	}
	var attempts []attempt
	for _, fields := range reply.Messages(onlyField) {
		if state := fields.Int(attemptReportState); fields.Has(attemptReportContainer) {
			attempts = append(attempts, attempt{
				number:      fields.Message(attemptReportID).Int(attemptIDNumber),
				container:   id.containerName(fields.Message(attemptReportContainer)),
				containerID: fields.Bytes(attemptReportContainer),
				ended:       state == attemptFailed || state == attemptFinished || state == attemptKilled,
			})
		}
	}
	slices.SortFunc(attempts, func(a, b attempt) int { return cmp.Compare(a.number, b.number) })
	return attempts, reply.Err()
}

// A placement is where a container runs.
type placement struct {
	host string
	// logPage is for people: NODE/node/containerlogs/CONTAINER/USER.
	logPage string
}

// placement is known only while the attempt's container runs.
func (rm *resourceManager) placement(ctx context.Context, a attempt) (placement, error) {
	reply, err := rm.callIdempotent(ctx, "getContainerReport", requestOf(a.containerID))
	if err != nil {
		return placement{}, err
	}
	container := reply.Message(onlyField)
	return placement{container.Message(containerReportNode).Text(nodeIDHost), container.Text(containerReportLogURL)}, reply.Err()
}
