package broker_test

import (
	"fmt"
	"testing"

	"interlock/internal/amount"
	"interlock/internal/broker"
	"interlock/internal/budget"
	"interlock/internal/journal"
	"interlock/internal/settings"
)

func TestARequestCostsWhatItsMakerCharges(t *testing.T) {
	openAI := func(tier string, input, cached int) string {
		return fmt.Sprintf(`{"service_tier":%q,"usage":{"input_tokens":%d,"input_tokens_details":{"cached_tokens":%d},"output_tokens":100}}`, tier, input, cached)
	}
	anthropic := func(usage string) string { return `{"type":"message","usage":{"output_tokens":100,` + usage + `}}` }
	r := newRig(t)
	r.price(broker.PriceDraft{Model: "*", Input: "10", Output: "100", CacheRead: "1"})
	for _, tier := range []string{"priority", "fast", "us"} {
		r.price(broker.PriceDraft{Model: "*@" + tier, Input: "30", Output: "300"})
	}
	const listed = 1000*10 + 100*100
	for _, c := range []struct {
		api            settings.ModelAPI
		members, reply string
		micros         int64
	}{
		{settings.OpenAI, `"gpt-5.5"`, openAI("default", 272_000, 200_000), 72_000*10 + 200_000 + 100*100},
		{settings.OpenAI, `"gpt-5.5"`, openAI("default", 272_001, 200_000), 72_001*20 + 200_000*2 + 100*150},
		{settings.OpenAI, `"gpt-4.1"`, openAI("default", 300_000, 0), 300_000*10 + 100*100},
		{settings.OpenAI, `"m"`, openAI("priority", 1000, 0), 3 * listed},
		{settings.OpenAI, `"m","service_tier":"priority"`, openAI("default", 1000, 0), listed},
		{settings.OpenAI, `"m","service_tier":"priority"`, openAI("", 1000, 0), 3 * listed},
		{settings.OpenAI, `"m"`, openAI("unheard-of", 1000, 0), listed},
		{settings.Anthropic, `"claude-haiku-5-5"`, anthropic(`"input_tokens":1,"cache_read_input_tokens":100000`), 5 * (10 + 100_000 + 100*100)},
		{settings.Anthropic, `"claude-opus-5"`, anthropic(`"input_tokens":900000`), 900_000*10 + 100*100},
		{settings.Anthropic, `"m"`, anthropic(`"input_tokens":1000,"inference_geo":"us"`), listed * 11 / 10},
		{settings.Anthropic, `"m","inference_geo":"us"`, anthropic(`"input_tokens":1000,"inference_geo":"us"`), 3 * listed},
		{settings.Anthropic, `"m","speed":"fast","service_tier":"auto"`, anthropic(`"input_tokens":1000,"speed":"fast","service_tier":"standard"`), 3 * listed},
		{settings.Anthropic, `"m","speed":"fast"`, anthropic(`"input_tokens":1000,"speed":"standard"`), listed},
		{settings.Anthropic, `"m"`, anthropic(`"input_tokens":1000,"server_tool_use":{"web_search_requests":2}`), listed + 20_000},
	} {
		r.answers(says(200, c.reply))
		r.run(c.api).ask(`{"model":` + c.members + `}`)
		expect(t, "the cost of "+c.members+" with "+c.reply, r.latestCall().CostMicros, c.micros)
	}
}

func TestTheBoundHoldsTheSurcharges(t *testing.T) {
	for api, c := range map[settings.ModelAPI]struct {
		body   string
		micros int64
	}{
		settings.OpenAI:    {`{"model":"gpt-6-sol","max_output_tokens":1000,"previous_response_id":"r"}`, 300_000*2*10 + 1000*150},
		settings.Anthropic: {`{"model":"claude-haiku-5-5","max_tokens":1000,"thread":"t"}`, (300_000*10 + 1000*100) * 5 * 11 / 10},
	} {
		r := newRig(t).run(api)
		r.price(broker.PriceDraft{Model: "*", Input: "10", Output: "100", CacheWrite: "10", Window: "300000"})
		r.budget(settings.Meter{Unit: amount.Dollars}, "100")
		r.answers(says(500, `{}`))
		r.ask(c.body)
		expect(t, "the reservation of "+c.body, r.tally(amount.Dollars), budget.Tally{Reserved: c.micros})
	}
}

func TestUnderABudgetTheAccountChoosesNoDearerTier(t *testing.T) {
	r := newRig(t).run(settings.OpenAI)
	r.answers(says(200, `{`+responseUsage+`}`))
	r.price(broker.PriceDraft{Model: "m", Input: "4", Output: "20"})
	r.budget(settings.Meter{Unit: amount.Dollars}, "100")
	for body, want := range map[string]string{
		`{"model":"m"}`: `{"max_output_tokens":32000,"service_tier":"default","model":"m"}`,
		`{"service_tier":"auto","model":"m","max_output_tokens":128000}`: `{"service_tier":"default","model":"m","max_output_tokens":32000}`,
		`{"max_output_tokens":128000,"model":"m","service_tier":null}`:   `{"max_output_tokens":32000,"model":"m","service_tier":"default"}`,
		`{"max_output_tokens":100,"model":"m","service_tier":"flex"}`:    `{"max_output_tokens":100,"model":"m","service_tier":"flex"}`,
	} {
		r.ask(body)
		expect(t, "the request", r.latest().body, want)
	}
}

// OpenAI turns a streamed request away with a 200, and the error as an event.
func TestAResponseThatFailsBeforeAnyOutputCostsNothing(t *testing.T) {
	const (
		created = `data: {"type":"response.created","response":{"usage":null}}` + "\n\n" + `data: {"type":"response.in_progress","response":{"usage":null}}` + "\n\n"
		output  = `data: {"type":"response.output_item.added","item":{"type":"reasoning"}}` + "\n\n"
		failed  = `data: {"type":"response.failed","response":{"error":{"code":"rate_limit_exceeded"},%s}}` + "\n\n"
	)
	for stream, want := range map[string]struct {
		result journal.Result
		tally  budget.Tally
	}{
		created + fmt.Sprintf(failed, `"usage":null`):                       {journal.Error, budget.Tally{}},
		created + `data: {"type":"error","code":"invalid_prompt"}` + "\n\n": {journal.Error, budget.Tally{}},
		created + fmt.Sprintf(failed, responseUsage):                        {journal.Error, budget.Tally{Spent: spent.Total()}},
		created + output + fmt.Sprintf(failed, `"usage":null`):              {journal.Unknown, budget.Tally{Reserved: int64(len(response)) + 34_000}},
	} {
		r := newRig(t).run(settings.OpenAI)
		r.budget(settings.Meter{Unit: amount.Tokens}, "100000")
		r.answers(says(200, stream))
		r.ask(response)
		expect(t, "the outcome of "+stream, r.latestCall().Result, want.result)
		expect(t, "the budget after "+stream, r.tally(amount.Tokens), want.tally)
	}
}
