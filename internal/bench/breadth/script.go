package main

import (
	_ "embed"
	"regexp"
	"strconv"
	"strings"
)

//go:embed steps.txt
var scriptText string

// The sections that are not timed.
const (
	beforeSection  = "Before the rounds"
	largeSection   = "Once, on the large station"
	excusesSection = "Not timed"
)

// step is a line of steps.txt, whose head explains them.
type step struct {
	section    string
	manner     string // "slow", "behind", "until", "again" or none
	times      int
	verb, what string
	want       string
}

func (s step) String() string { return s.verb + " " + s.what }

func script() (steps []step) {
	shape := regexp.MustCompile(`^(?:(\d+)x )?(?:(slow|behind|until|again) )?(\S+) ?(.*?)(?: +=> (.*))?$`)
	var section string
	for line := range strings.Lines(scriptText) {
		line = strings.TrimSpace(line)
		if title, ok := strings.CutPrefix(line, "## "); ok {
			section = title
		} else if line != "" && line[0] != '#' {
			part := shape.FindStringSubmatch(line)
			times, _ := strconv.Atoi(part[1]) // absent for once
			steps = append(steps, step{section, part[2], max(times, 1), part[3], part[4], part[5]})
		}
	}
	return steps
}
