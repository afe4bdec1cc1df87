package capability

import (
	"iter"
	"slices"
	"strings"
)

var (
	secretWords = []string{"key", "keys", "pass", "pwd", "pw", "pat", "auth", "authorization", "bearer", "cookie",
		"credential", "credentials", "creds", "sig", "signature", "jwt", "sas", "salt", "session", "secrets", "pin", "dbpass"}
	secretEndings = []string{"token", "secret", "password", "passwd", "passphrase", "apikey", "accesskey",
		"secretkey", "privatekey", "accountkey", "authkey", "apikeys", "passwords"}
	secretPairs = [][2]string{{"secret", "id"}, {"access", "tokens"}, {"api", "tokens"}, {"auth", "tokens"}, {"api", "hash"}}
	// A key that ends in one of these says something about a secret, and is not it.
	referenceWords = []string{"id", "file", "path", "dir", "directory", "name", "env", "var", "vars", "type", "mode",
		"method", "scheme", "provider", "host", "port", "user", "username", "email", "region", "timeout", "ttl", "limit",
		"enabled", "scope", "scopes", "helper", "command", "cmd", "sock", "version", "commit", "sha", "rev", "ref", "stdin"}
	addressWords  = []string{"url", "uri", "endpoint", "server", "domain"}
	tokenPrefixes = []string{"sk-", "sk_live_", "sk_test_", "rk_live_", "rk_test_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_",
		"github_pat_", "glpat-", "xoxb-", "xoxp-", "xoxa-", "xoxc-", "xoxd-", "xapp-", "AKIA", "ASIA", "AIza", "ya29.",
		"hf_", "npm_", "pypi-", "ntn_", "secret_", "lin_api_", "sbp_", "sntrys_", "sntryu_", "tvly-", "pplx-", "gsk_",
		"xai-", "dop_v1_", "shpat_", "whsec_", "figd_", "glsa_", "ATATT", "SG.", "eyJ", "ili_", "ilk_", "ilp_"}
)

// minToken is the length of the shortest value that is a secret by its looks alone.
const minToken = 20

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool { return 'a' <= c && c <= 'z' }
func isAlnum(c byte) bool { return isDigit(c) || isUpper(c) || isLower(c) }
func isWord(c byte) bool  { return isAlnum(c) || c == '_' || c == '-' }

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }
func isHex(text string) bool    { return strings.Trim(text, "0123456789abcdefABCDEF") == "" }

// skip returns the place of the first byte at or after from that is not in.
func skip(text string, from int, in func(byte) bool) int {
	for from < len(text) && in(text[from]) {
		from++
	}
	return from
}

// runs yields the bounds of each longest stretch of bytes that are in.
func runs(text string, in func(byte) bool) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for end := 0; end < len(text); end++ {
			start := end
			if end = skip(text, start, in); end > start && !yield(start, end) {
				return
			}
		}
	}
}

// keyWords splits X-Api-Key, API_KEY and apiKey alike into lower-case words.
func keyWords(key string) []string {
	var words []string
	for start, end := range runs(key, isAlnum) {
		for i := start + 1; i <= end; i++ {
			if i == end || isUpper(key[i]) && isLower(key[i-1]) {
				words, start = append(words, strings.ToLower(key[start:i])), i
			}
		}
	}
	return words
}

func namesReference(key string) bool {
	words := keyWords(key)
	return len(words) > 0 && slices.Contains(referenceWords, words[len(words)-1])
}

func namesSecret(key string) bool {
	words := keyWords(key)
	if len(words) == 0 || words[0] == "no" || key == "PWD" {
		return false
	}
	if n := len(words); n > 1 && slices.Contains(secretPairs, [2]string(words[n-2:])) {
		return true
	}
	if last := words[len(words)-1]; slices.Contains(referenceWords, last) || slices.Contains(addressWords, last) {
		return false
	}
	return slices.ContainsFunc(words, func(word string) bool {
		word = strings.TrimRight(word, "0123456789")
		return slices.Contains(secretWords, word) ||
			slices.ContainsFunc(secretEndings, func(ending string) bool { return strings.HasSuffix(word, ending) })
	})
}

// isSetting reports whether a value is plainly no secret whatever its key, or
// is something that a reviewer must see: a path, a command, a structure.
func isSetting(key, value string) bool {
	switch strings.ToLower(value) {
	case "", "true", "false", "yes", "no", "on", "off", "none", "null", "0", "1", "auto", "oauth", "basic", "bearer":
		return true
	}
	return isPath(value) && (value[0] != '/' || strings.ContainsAny(value[1:], "/.")) || strings.HasPrefix(value, "$(") || value[0] == '`' || strings.HasPrefix(value, `{"`) ||
		key[0] == '-' && isShortFlag(value)
}

// schemeLength returns the length of a leading "Bearer " or the like.
func schemeLength(value string) int {
	for _, scheme := range []string{"bearer ", "basic ", "token ", "apikey "} {
		if len(value) >= len(scheme) && strings.EqualFold(value[:len(scheme)], scheme) {
			return len(scheme)
		}
	}
	return 0
}

// isPath reports whether a word is spelled as a place in a file system.
func isPath(word string) bool {
	for _, prefix := range []string{"./", "../", "~/", `.\`, `..\`, `~\`, `\\`} {
		if strings.HasPrefix(word, prefix) {
			return true
		}
	}
	if len(word) > 2 && word[1] == ':' && (word[2] == '\\' || word[2] == '/') {
		return true
	}
	return strings.HasPrefix(word, "/") && !isBase64(word)
}

func isKnownToken(token string) bool {
	return len(token) >= minToken && slices.ContainsFunc(tokenPrefixes, func(prefix string) bool {
		rest, ok := strings.CutPrefix(token, prefix)
		if !ok {
			return false
		}
		// Names such as npm_config_registry have neither digits nor long stretches.
		for start, end := range runs(rest, isAlnum) {
			if end-start >= 16 || end-start >= 8 && strings.ContainsAny(rest[start:end], "0123456789") {
				return true
			}
		}
		return false
	})
}

// isPin reports whether a token is a commit or an image's digest, which must
// stay in the identity.
func isPin(before, token string) bool {
	return isHex(token) && (strings.HasSuffix(before, "sha256:") || strings.HasSuffix(before, "@") || strings.HasSuffix(before, "#"))
}

// looksRandom reports whether a token is a UUID, long hexadecimal, or changes
// between digits, capitals and small letters more often than names do.
func looksRandom(token string) bool {
	if len(token) == 36 && strings.Count(token, "-") == 4 && isHex(strings.ReplaceAll(token, "-", "")) {
		return true
	}
	for start, end := range runs(token, isAlnum) {
		if part := token[start:end]; len(part) >= 32 && isHex(part) || len(part) >= minToken && isJumbled(part) {
			return !strings.Contains(token[end:], ".") // not a host's or a file's name
		}
	}
	return len(token) >= 32 && !strings.Contains(token, ".") && isJumbled(token)
}

func isBase64(word string) bool {
	body := strings.TrimRight(word, "=")
	for i := range len(body) {
		if !isAlnum(body[i]) && body[i] != '+' && body[i] != '/' {
			return false
		}
	}
	return len(body) >= 40 && isJumbled(body)
}

func isJumbled(text string) bool {
	changes, digits := 0, 0
	for i := 1; i < len(text); i++ {
		before, c := text[i-1], text[i]
		if isDigit(c) {
			digits++
		}
		if isAlnum(before) && isAlnum(c) && (isDigit(before) != isDigit(c) || isLower(before) && isUpper(c)) {
			changes++
		}
	}
	return digits > 0 && changes*4 >= len(text)
}
