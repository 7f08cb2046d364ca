package diag

import "fmt"

// NeedsJVM is the error of native code that cannot do what stock would. It is
// returned only before any side effect, so the jvm route can take over.
type NeedsJVM struct{ Reason string }

func (e *NeedsJVM) Error() string { return "this needs the jvm route: " + e.Reason }

// Refuse returns a *NeedsJVM. The reason names the setting at fault.
func Refuse(format string, a ...any) error { return &NeedsJVM{Reason: fmt.Sprintf(format, a...)} }
