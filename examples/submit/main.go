// Submit runs a Spark job from Go and waits for it. It takes spark-submit's
// arguments, and kills the job if it is interrupted:
//
//	go run ./examples/submit --master spark://master:7077 --deploy-mode cluster --class Main app.jar
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"

	"github.com/firesteel-spark/firesteel"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	dir, err := os.Getwd()
	if err != nil {
		return err
	}

	job, err := firesteel.Submit(ctx, firesteel.Request{Args: os.Args[1:], Env: os.Environ(), Dir: dir})
	if needs, ok := errors.AsType[*firesteel.NeedsJVMError](err); ok {
		return fmt.Errorf("run spark-submit for this one: %s", needs.Reason)
	} else if err != nil {
		return err
	}
	defer job.Close()
	fmt.Println("submitted", job.ID())

	state, err := job.Wait(ctx)
	if ctx.Err() != nil {
		return errors.Join(err, job.Kill(context.Background()))
	}
	fmt.Println(state.ID, state.Phase)
	return err
}
