package broker

import (
	"fmt"
	"slices"
	"strings"
)

// order is what a request asks for, as far as that sets its price.
type order struct {
	model     string
	speed     string   // a dearer speed, which the reply may overrule
	tiers     []string // the other dearer choices
	anyRegion bool     // it leaves the region to the account
}

// tierOf returns the tier that a setting names, or "" if it costs no more than the usual.
func tierOf(word string) string {
	if slices.Contains([]string{"auto", "default", "standard", "standard_only", "flex", "global", "30m"}, word) {
		return ""
	}
	return fmt.Sprintf("%.32s", word)
}

// pricedAs is the model's name with its tiers.
func (o order) pricedAs() string {
	tiers := slices.DeleteFunc(append([]string{o.speed}, o.tiers...), func(tier string) bool { return tier == "" })
	slices.Sort(tiers)
	return strings.Join(append([]string{o.model}, tiers...), tierMark)
}
