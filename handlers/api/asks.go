package api

import (
	"context"

	"interlock/internal/account"
	"interlock/internal/gate"
	"interlock/internal/station"
)

// ListAsks returns the waiting Asks.
var ListAsks = Operation[None, []gate.Ask]{"/api/asks",
	func(_ context.Context, s *station.Station, actor account.Actor, _ None) ([]gate.Ask, error) {
		return s.Asks.List(actor)
	}}

// Answer is a person's answer to one Ask.
type Answer struct {
	ID     string      `json:"id"`
	Choice gate.Choice `json:"choice"`
	Note   string      `json:"note,omitzero"`
}

// AnswerAsk answers an Ask.
var AnswerAsk = Operation[Answer, None]{"/api/asks/answer",
	func(ctx context.Context, s *station.Station, actor account.Actor, in Answer) (None, error) {
		return None{}, s.Asks.Answer(ctx, actor, in.ID, in.Choice, in.Note)
	}}
