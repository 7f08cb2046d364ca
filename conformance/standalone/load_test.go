package standalone_test

import (
	"slices"
	"testing"

	"github.com/firesteel-spark/firesteel/internal/lab"
	"golang.org/x/sync/errgroup"
)

func TestManyAtOnce(t *testing.T) {
	s := newSite(t, lab.Newest())
	for _, g := range s.gateways() {
		printed := make([]string, 500)
		var group errgroup.Group
		group.SetLimit(50)
		for i := range printed {
			cmd := s.native(t, s.submit(g, g.name)...)
			group.Go(func() error {
				out, err := cmd.CombinedOutput()
				if printed[i] = driverID.FindString(string(out)); err != nil {
					t.Logf("%s", out)
				}
				return err
			})
		}
		if err := group.Wait(); err != nil {
			t.Fatal(err)
		}
		var created []string
		for _, driver := range s.State(t).Drivers() {
			if driver.MainClass == g.name {
				created = append(created, driver.ID)
			}
		}
		if !slices.Equal(slices.Sorted(slices.Values(created)), slices.Sorted(slices.Values(printed))) {
			t.Errorf("over %s, the master's %d drivers are not the %d that were printed", g.name, len(created), len(printed))
		}
	}
}
