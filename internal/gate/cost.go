package gate

// Cost is the most that an action can spend, besides being a call. The zero Cost spends nothing.
//
// Its outcome settles it. One that is Failed, or an Error with no usage, spent nothing. One that
// is Unknown or Cancelled, or reports no usage, keeps the reservation until a later Finish.
type Cost struct {
	Tokens Bound `json:"tokens,omitzero"`
	Micros Bound `json:"micros,omitzero"` // millionths of a dollar
	// Observed marks an action that spends where Interlock cannot hold it, such as a run on a
	// subscription. It does not start once a budget is used up, and what it reports is counted.
	Observed bool `json:"observed,omitzero"`
}

// Bound is an upper bound, or the lack of one.
type Bound struct {
	Most int64 `json:"most,omitzero"`
	// Unknown says, in whole sentences, why there is none. A budget in that unit then refuses the action.
	Unknown string `json:"unknown,omitzero"`
}
