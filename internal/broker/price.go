package broker

import (
	"context"
	"strings"

	"interlock/internal/account"
	"interlock/internal/amount"
	"interlock/internal/fault"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/settings"
)

// With counts and rates below these, no cost overflows.
const (
	maxTokens               = 100_000_000
	maxRate   settings.Rate = 10_000 * 1e6
)

const (
	maxPrices    = 200
	maxModelName = 128
	// tierMark follows a model's name where a request asks for something dearer, as in claude-opus-5@fast.
	tierMark = "@"
)

// PriceDraft is a price as a person writes it, in dollars for a million tokens.
type PriceDraft struct {
	Model      string `json:"model"`
	Input      string `json:"input"`
	Output     string `json:"output"`
	CacheRead  string `json:"cache_read"`  // the input's, if empty
	CacheWrite string `json:"cache_write"` // a quarter more than the input's, if empty
	Window     string `json:"window"`
}

// SetPrice adds or replaces the price of a model.
func (s *Service) SetPrice(ctx context.Context, actor account.Actor, draft PriceDraft) (settings.Price, error) {
	if err := actor.Need(account.Administer); err != nil {
		return settings.Price{}, err
	}
	price, err := draft.price()
	if err != nil {
		return price, err
	}
	return price, s.commit(ctx, actor, "Price of "+price.Model, func(b *settings.Broker) (string, error) {
		if b.Prices = put(b.Prices, price, func(p settings.Price) bool { return p.Model == price.Model }); len(b.Prices) > maxPrices {
			return "", fault.New(fault.Limit, "There are %d prices already, which is the limit. One with a * can stand for several models.", maxPrices)
		}
		return "Set to " + price.String(), nil
	})
}

// RemovePrice removes the price that was entered under that name.
func (s *Service) RemovePrice(ctx context.Context, actor account.Actor, model string) error {
	if err := actor.Need(account.Administer); err != nil {
		return err
	}
	return s.commit(ctx, actor, "Price of "+model, func(b *settings.Broker) (string, error) {
		var found bool
		if b.Prices, found = drop(b.Prices, func(p settings.Price) bool { return p.Model == model }); !found {
			return "", fault.New(fault.NotFound, "There is no price for %.128q.", model)
		}
		return "Removed", nil
	})
}

func (d PriceDraft) price() (price settings.Price, err error) {
	if price.Model = strings.TrimSpace(d.Model); !isModelName(price.Model) {
		return price, fault.Field("model", "Give the model's name as its API has it, such as claude-opus-5. A * stands for any text.")
	}
	rate := func(field, text string, otherwise *settings.Rate) settings.Rate {
		if err != nil {
			return 0
		}
		if otherwise != nil && strings.TrimSpace(text) == "" {
			return min(*otherwise, maxRate)
		}
		var micros int64
		if micros, err = amount.Dollars.Parse(field, text); err == nil && settings.Rate(micros) > maxRate {
			err = fault.Field(field, "A price is for a million tokens, and at most %s.", maxRate)
		}
		return settings.Rate(micros)
	}
	price.Input, price.Output = rate("input", d.Input, nil), rate("output", d.Output, nil)
	price.CacheRead = rate("cache_read", d.CacheRead, &price.Input)
	price.CacheWrite = rate("cache_write", d.CacheWrite, new(price.Input+(price.Input+3)/4))
	if err == nil && strings.TrimSpace(d.Window) != "" {
		price.Window, err = parseTokens("window", d.Window)
	}
	return price, err
}

func isModelName(name string) bool {
	return name != "" && len(name) <= maxModelName && !strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' })
}

// priceOf finds the price that names the model most closely. A dearer tier takes only a price that names it.
func priceOf(prices []settings.Price, name string) (best settings.Price, found bool) {
	model, tier, _ := strings.Cut(name, tierMark)
	// A name with no * goes before a pattern of the same letters.
	closeness := func(p settings.Price) int {
		return 2*len(strings.ReplaceAll(p.Model, "*", "")) - min(1, strings.Count(p.Model, "*"))
	}
	for _, price := range prices {
		pattern, itsTier, _ := strings.Cut(price.Model, tierMark)
		if itsTier == tier && policy.Wildcard(pattern, model) && (!found || closeness(price) > closeness(best)) {
			best, found = price, true
		}
	}
	return best, found
}

// usage is what a request spent.
type usage struct {
	journal.Tokens
	hourWrites int64 // those of the cache writes that are kept for an hour
}

// hourRate is that of a cache write that is kept for an hour: Anthropic charges twice the input's.
func hourRate(p settings.Price) settings.Rate { return max(p.CacheWrite, 2*p.Input) }

// cost is in millionths of a dollar, rounded up.
func (u usage) cost(p settings.Price) int64 {
	return perMillion(u.Input*int64(p.Input) + u.Output*int64(p.Output) + u.CacheRead*int64(p.CacheRead) +
		(u.CacheWrite-u.hourWrites)*int64(p.CacheWrite) + u.hourWrites*int64(hourRate(p)))
}

// worstCost takes every token that is read at the dearest rate that it could have.
func worstCost(p settings.Price, input, output int64, hourCache bool) int64 {
	rate := max(p.Input, p.CacheRead, p.CacheWrite)
	if hourCache {
		rate = max(rate, hourRate(p))
	}
	return perMillion(input*int64(rate) + output*int64(p.Output))
}

func perMillion(n int64) int64 { return (n + 1e6 - 1) / 1e6 }
