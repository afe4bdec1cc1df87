package policy

// Wildcard reports whether text fits a name as rules and native denies write it,
// where "*" stands for any text.
func Wildcard(pattern, text string) bool { return wildcard(pattern, text) }
