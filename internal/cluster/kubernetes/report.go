package kubernetes

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// describe is stock's status block, which Airflow parses. Airflow takes the last
// exit code for the job's, so driverLast moves that container after the sidecars.
func (p *pod) describe(driverLast bool) string {
	var labels, volumes []string
	for _, key := range slices.Sorted(maps.Keys(p.Metadata.Labels)) {
		labels = append(labels, key+" -> "+p.Metadata.Labels[key])
	}
	for _, volume := range p.Spec.Volumes {
		volumes = append(volumes, volume.Name)
	}
	return block(1, []field{
		{"pod name", p.Metadata.Name},
		{"namespace", p.Metadata.Namespace},
		{"labels", strings.Join(labels, ", ")},
		{"pod uid", p.Metadata.UID},
		{"creation time", p.Metadata.CreationTimestamp},
		{"service account name", p.Spec.ServiceAccountName},
		{"volumes", strings.Join(volumes, ", ")},
		{"node name", p.Spec.NodeName},
		{"start time", p.Status.StartTime},
		{"phase", p.Status.Phase},
		{"container status", p.describeContainers(2, driverLast)},
	})
}

func (p *pod) describeContainers(indent int, driverLast bool) string {
	containers, name := p.Status.ContainerStatuses, p.driver().Name
	if i := slices.IndexFunc(containers, func(c containerStatus) bool { return c.Name == name }); i >= 0 && driverLast {
		containers = slices.Concat(containers[:i], containers[i+1:], containers[i:i+1])
	}
	var blocks []string
	for _, container := range containers {
		fields := []field{{"container name", container.Name}, {"container image", container.Image}}
		blocks = append(blocks, block(indent, append(fields, container.stateFields()...)))
	}
	return strings.Join(blocks, "\n\n")
}

func (c containerStatus) stateFields() []field {
	switch state := c.State; {
	case state.Running != nil:
		return []field{{"container state", "running"}, {"container started at", state.Running.StartedAt}}
	case state.Terminated != nil:
		return []field{
			{"container state", "terminated"},
			{"container started at", state.Terminated.StartedAt},
			{"container finished at", state.Terminated.FinishedAt},
			{"exit code", strconv.Itoa(state.Terminated.ExitCode)},
			{"termination reason", state.Terminated.Reason},
		}
	case state.Waiting != nil:
		return []field{{"container state", "waiting"}, {"pending reason", state.Waiting.Reason}}
	default:
		return []field{{"container state", ""}}
	}
}

type field struct{ name, value string }

func block(indent int, fields []field) string {
	var text strings.Builder
	for _, f := range fields {
		text.WriteString("\n" + strings.Repeat("\t", indent) + " " + f.name + ": " + cmp.Or(f.value, "N/A"))
	}
	return text.String()
}
