// spawning DICTIONARY COUNT: does what drivers/spawning.c does, with os/exec.
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	count, err := strconv.Atoi(os.Args[2])
	must(err)
	must(os.Chdir(os.Args[1]))
	for i := 0; i < 3; i++ {
		go func() {
			for {
				must(exec.Command("true").Run())
			}
		}()
	}
	for number := 0; number < count; number++ {
		written := fmt.Sprintln(number)
		must(os.WriteFile("keys/k", []byte(written), 0o644))
		read, err := os.ReadFile("keys/k")
		must(err)
		if string(read) != written {
			log.Fatalf("the write of %d was not there after its close", number)
		}
		err = os.WriteFile("load/bad.tsv", []byte("k\tnot a number"), 0o644)
		if !errors.Is(err, syscall.EBADMSG) {
			log.Fatalf("the close of a bad load gave %v", err)
		}
	}
}
