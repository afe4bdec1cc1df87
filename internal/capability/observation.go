package capability

import "time"

// Stage is one of the six things that can be observed of an identity. None of
// them implies another.
type Stage string

// The stages.
const (
	Discovered  Stage = "discovered"
	Requested   Stage = "requested"
	Approved    Stage = "approved"
	Configured  Stage = "configured"
	Initialized Stage = "initialized"
	Used        Stage = "used"
)

// Stages lists the stages in the order in which cards show them.
var Stages = []Stage{Discovered, Requested, Approved, Configured, Initialized, Used}

// Finding is what an observation showed.
type Finding string

// The findings. What nobody observed is Unknown, which is not a no.
const (
	Unknown Finding = "unknown"
	Yes     Finding = "yes"
	No      Finding = "no"
	Stale   Finding = "stale" // it was observed, but what it rested on has changed
)

// Observation is one piece of evidence about an identity on one host under one provider.
type Observation struct {
	Stage    Stage     `json:"stage"`
	Finding  Finding   `json:"finding"`
	Host     string    `json:"host"`
	Provider Provider  `json:"provider"`
	Time     time.Time `json:"time,omitzero"`
	Source   string    `json:"source,omitempty"` // the file, person or check that it comes from
	Detail   string    `json:"detail,omitempty"`
	Next     string    `json:"next,omitempty"` // for Unknown and Stale: the check that would tell
}
