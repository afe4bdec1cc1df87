package broker

import (
	"interlock/internal/policy"
	"interlock/internal/settings"
)

// What the makers add to a model's listed price, by their price lists.
const (
	// usPercent is Anthropic's rate for inference in the US, which a workspace can choose for all its requests.
	usPercent = 110
	// searchMicros is the fee for one of Anthropic's web searches.
	searchMicros = 10_000
)

// longPrompts are the models whose whole request costs more once its prompt, cached or not, is above so many tokens.
var longPrompts = [...]struct {
	model         string
	above         int64
	input, output settings.Rate // in percent
}{
	{"*gpt-5*", 272_000, 200, 150},
	{"*gpt-6*", 272_000, 200, 150},
	{"*claude-haiku-5*", 100_000, 500, 500},
}

// tariff prices one request.
type tariff struct {
	prices []settings.Price
	order
}

// listed returns the price that was entered for what the request asks for.
func (t tariff) listed() (settings.Price, bool) { return priceOf(t.prices, t.pricedAs()) }

// worst is the most that the request can cost, if it reads and writes no more than that.
func (t tariff) worst(input, output int64, hourCache bool) int64 {
	price, _ := t.listed()
	return worstCost(t.surcharged(price, input, true), input, output, hourCache)
}

// charge is what the request cost as it was served, which may be at another speed than it asked for.
func (t tariff) charge(m *meter) int64 {
	price, priced := t.listed()
	if m.speed != "" {
		t.speed = tierOf(m.speed)
		if served, ok := t.listed(); ok {
			price, priced = served, true
		}
	}
	if !priced {
		return 0
	}
	return m.cost(t.surcharged(price, m.Total()-m.Output, m.inUS)) + m.searches*searchMicros
}

func (t tariff) surcharged(price settings.Price, prompt int64, inUS bool) settings.Price {
	for _, long := range longPrompts {
		if prompt > long.above && policy.Wildcard(long.model, t.model) {
			price = scaled(price, long.input, long.output)
			break
		}
	}
	if inUS && t.anyRegion {
		price = scaled(price, usPercent, usPercent)
	}
	return price
}

func scaled(p settings.Price, inputPercent, outputPercent settings.Rate) settings.Price {
	of := func(rate, percent settings.Rate) settings.Rate { return min((rate*percent+99)/100, maxRate) }
	p.Input, p.CacheRead, p.CacheWrite = of(p.Input, inputPercent), of(p.CacheRead, inputPercent), of(p.CacheWrite, inputPercent)
	p.Output = of(p.Output, outputPercent)
	return p
}
