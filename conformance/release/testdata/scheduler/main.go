// Scheduler submits a job through the API, from a module of its own, and prints the id.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/firesteel-spark/firesteel"
)

func main() {
	submission, err := firesteel.Submit(context.Background(), firesteel.Request{Args: os.Args[1:], Env: os.Environ(), Dir: "/"})
	if err != nil {
		log.Fatal(err)
	}
	defer submission.Close()
	fmt.Println(submission.ID())
}
