package capability

import (
	"slices"
	"strings"
)

// Mask stands where a secret value was.
const Mask = "[secret]"

// Withheld stands for a secret in what an agent reads and may write back, such as a file.
// Unlike Mask it is no plausible code, so the gate can refuse whatever would store it.
const Withheld = "[withheld-secret]"

// distinctive is the length from which a secret is masked wherever it recurs. A shorter
// one may be an ordinary word, and masks elsewhere would give it away.
const distinctive = 16

// ForAgent returns the masked form of a text with Withheld for Mask, unless nothing was masked.
func ForAgent(text, masked string) string {
	if strings.HasPrefix(text, masked) {
		return masked
	}
	return strings.ReplaceAll(masked, Mask, Withheld)
}

// Masked returns the configuration with each secret value replaced by Mask.
func (s Server) Masked() Server {
	return s.ReplaceSecrets(func(_, _ string) string { return Mask })
}

// ReplaceSecrets returns the configuration with each secret value replaced. The key is what names it, if anything does.
func (s Server) ReplaceSecrets(with func(key, secret string) string) Server {
	const most = 64
	var long [][2]string
	replaced := s.rewrite(func(key, value string) string {
		return replaceEach(value, findSecrets(key, value), func(secret string) string {
			other := with(key, secret)
			if len(secret) >= distinctive && len(long) < most {
				long = append(long, [2]string{secret, other})
			}
			return other
		})
	})
	if len(long) == 0 {
		return replaced
	}
	return replaced.rewrite(func(_, value string) string {
		for _, pair := range long {
			value = strings.ReplaceAll(value, pair[0], pair[1])
		}
		return value
	})
}

// Secrets returns the values that Masked hides, in a fixed order.
func (s Server) Secrets() []string { return s.found(findSecrets) }

// Credentials returns those of the Secrets that can be masked in any text. It leaves out
// what may be a word, and what only looks random, as the id of a project does.
func (s Server) Credentials() []string {
	return slices.DeleteFunc(s.found(func(key, value string) []span { return findIn(key, value, false) }), func(secret string) bool {
		return len(secret) < distinctive && (len(secret) < distinctive/2 || !looksLikePassword(secret))
	})
}

func (s Server) found(find func(key, value string) []span) []string {
	var secrets []string
	s.rewrite(func(key, value string) string {
		for _, at := range find(key, value) {
			secrets = append(secrets, value[at.start:at.end])
		}
		return value
	})
	return secrets
}

// MaskText hides the credentials that prose or source code holds. Names prove
// little there, so only the shapes of known tokens and URLs' passwords count.
func MaskText(text string) string {
	f := finder{text: text}
	f.userinfo()
	f.tokens(false)
	return replaceSpans(text, f.merged())
}

// MaskValue hides the secrets in one named value of a configuration.
func MaskValue(key, value string) string { return replaceSpans(value, findSecrets(key, value)) }

func replaceSpans(text string, spans []span) string {
	return replaceEach(text, spans, func(string) string { return Mask })
}

func replaceEach(text string, spans []span, with func(part string) string) string {
	if len(spans) == 0 {
		return text
	}
	var out strings.Builder
	done := 0
	for _, at := range spans {
		out.WriteString(text[done:at.start])
		out.WriteString(with(text[at.start:at.end]))
		done = at.end
	}
	return out.String() + text[done:]
}

type span struct{ start, end int }

// finder collects the places of secrets in one text.
type finder struct {
	text  string
	spans []span
	whole bool // if the text is one pair, its value runs to the end
}

func findSecrets(key, value string) []span { return findIn(key, value, !namesReference(key)) }

// findIn finds the secrets in a named value. With random, looking random makes one.
func findIn(key, value string, random bool) []span {
	f := finder{text: value, whole: key == "-e" || key == "--env" || key == "" && strings.HasPrefix(value, "--")}
	start, end := 0, len(value)
	if end > 1 && value[0] == '"' && value[end-1] == '"' {
		start, end = 1, end-1
	}
	f.named(key, start, end)
	f.userinfo()
	f.pairs()
	f.logins()
	f.tokens(random)
	return f.merged()
}

func (f *finder) merged() []span {
	slices.SortFunc(f.spans, func(a, b span) int { return a.start - b.start })
	var merged []span
	for _, at := range f.spans {
		if last := len(merged) - 1; last >= 0 && at.start <= merged[last].end {
			merged[last].end = max(merged[last].end, at.end)
		} else {
			merged = append(merged, at)
		}
	}
	return merged
}

// named marks a value if its key says that it is a secret.
func (f *finder) named(key string, start, end int) {
	value := f.text[start:end]
	if key == "-u" || key == "--user" {
		if user, password, ok := strings.Cut(value, ":"); ok && !isNumber(user) && password != user && !strings.Contains(user, "$") {
			f.literal(start+len(user)+1, end)
		}
	} else if namesSecret(key) && !isSetting(key, value) {
		f.literal(start+schemeLength(value), end)
	}
}

// literal marks what is written out in a secret's place: not its placeholders,
// but their defaults.
func (f *finder) literal(start, end int) {
	if bareVariable(f.text[start:end]) != "" {
		return
	}
	add := func(start, end int) {
		if text := f.text[start:end]; text != Mask && strings.Trim(text, " :-_./") != "" {
			f.spans = append(f.spans, span{start, end})
		}
	}
	for {
		from, to := nextPlaceholder(f.text[start:end])
		if from < 0 {
			add(start, end)
			return
		}
		add(start, start+from)
		if i := strings.Index(f.text[start+from:start+to], ":-"); i >= 0 {
			add(start+from+i+2, start+to-1)
		}
		start += to
	}
}

// userinfo finds the passwords of scheme://user:password@host and of
// user:password@tcp(host).
func (f *finder) userinfo() {
	for start, end := range runs(f.text, func(c byte) bool { return c > ' ' && c != '"' && c != '\'' }) {
		word := f.text[start:end]
		if at := strings.Index(word, "@tcp("); at > 0 && !strings.Contains(word, "://") {
			if colon := strings.IndexByte(word[:at], ':'); colon >= 0 {
				f.literal(start+colon+1, start+at)
			}
		}
		parts := strings.Split(word, "://")
		for i, part := range parts {
			if i > 0 {
				f.password(start, part, strings.HasSuffix(strings.TrimSuffix(parts[i-1], "s"), "http"))
			}
			start += len(part) + len("://")
		}
	}
}

// password reads what follows a URL's scheme. People leave "@", "/" and "#"
// unescaped in passwords, so it takes the last "@" that can end one. On the web,
// a path may hold an "@" too, and a user with no password may be a token.
func (f *finder) password(start int, rest string, web bool) {
	ends := "?"
	if web {
		ends = "/?"
		if user, _, ok := strings.Cut(rest, "@"); ok && len(user) >= 8 && !strings.ContainsAny(user, ":/?") {
			f.literal(start, start+len(user))
		}
		f.webhook(start, rest)
	}
	colon := strings.IndexAny(rest, ":/")
	if from, to := nextPlaceholder(rest); from == 0 {
		colon = strings.IndexAny(rest[to:], ":/")
		if colon >= 0 {
			colon += to
		}
	}
	first := strings.IndexByte(rest, '@')
	if colon < 0 || rest[colon] != ':' || first < 0 {
		return
	}
	first = max(first, colon)
	authority := rest
	if i := strings.IndexAny(rest[first:], ends); i >= 0 {
		authority = rest[:first+i]
	}
	at := strings.LastIndexByte(authority, '@')
	if at < colon {
		return
	}
	if port, _, hasPath := strings.Cut(rest[colon+1:at], "/"); !hasPath || !isNumber(port) {
		f.literal(start+colon+1, start+at)
	}
}

// webhook finds the last part of a webhook's path, which is all that it takes to post there.
func (f *finder) webhook(start int, rest string) {
	address, _, _ := strings.Cut(rest, "?")
	last := strings.LastIndexByte(address, '/') + 1
	if (strings.HasPrefix(address, "hooks.") || strings.Contains(address, "/webhooks/")) && last > 0 &&
		len(address)-last >= minToken && skip(address, last, isWord) == len(address) {
		f.literal(start+last, start+len(address))
	}
}

// pairs finds the secrets that a text names itself: K=V, "K": "V", K: V,
// --flag V and Bearer V, wherever they stand in a URL, JSON or a shell line.
func (f *finder) pairs() {
	// A value that is no secret may hold pairs of its own. The budget for reading
	// values again keeps the time linear.
	done, budget := 0, 16*len(f.text)
	for start, end := range runs(f.text, func(c byte) bool { return isWord(c) || c == '.' }) {
		if start < done || start >= 2 && f.text[start-2:start] == "${" {
			continue
		}
		key := f.text[start:end]
		bearer := key == "Bearer"
		rest, ok := f.afterKey(start, end)
		// Asked last: most words are followed by no value, and this is the costly test.
		if !ok || !bearer && key != "-u" && key != "--user" && !namesSecret(key) {
			continue
		}
		if len(rest) > 1 && strings.Contains("{[", rest[:1]) && strings.Contains("\"\\ \n{", rest[1:2]) {
			if rest[0] == '{' {
				continue // an object names its own secrets
			}
			rest = strings.TrimLeft(rest[1:], " \n")
		}
		from, to := f.value(start, len(f.text)-len(rest))
		if bearer {
			key = "authorization"
		}
		f.named(key, from, to)
		if budget -= to - from; budget < 0 || !strings.ContainsAny(f.text[from:to], "=:") {
			done = to
		}
		if len(f.spans) > 0 {
			done = max(done, f.spans[len(f.spans)-1].end)
		}
	}
}

// afterKey returns the text from a word's value on, if something joins a value to the word.
func (f *finder) afterKey(start, end int) (string, bool) {
	after := skip(f.text, end, func(c byte) bool { return c == '\\' || c == '"' || c == '\'' })
	rest := f.text[skip(f.text, after, func(c byte) bool { return c == ' ' }):]
	switch {
	case rest == "":
		return "", false
	case rest[0] == '=':
		rest = rest[1:]
		if f.text[end] == ' ' {
			rest = strings.TrimLeft(rest, " ")
		}
	case rest[0] == ':' && !strings.HasPrefix(rest, "://") && (start == 0 || !strings.Contains("/@", f.text[start-1:start])):
		rest = strings.TrimLeft(rest[1:], " ")
	case (f.text[start:end] == "Bearer" || f.text[start] == '-') && f.text[end] == ' ' && rest[0] != '-':
		rest = strings.TrimLeft(f.text[end:], " ")
	default:
		return "", false
	}
	return rest, true
}

// value returns the bounds of the value that begins at start, for the key at key.
func (f *finder) value(key, start int) (int, int) {
	rest := f.text[start:]
	for _, quote := range []string{`\"`, `"`, `'`} {
		if inner, ok := strings.CutPrefix(rest, quote); ok {
			length := 0
			for length < len(inner) && !strings.HasPrefix(inner[length:], quote) {
				if inner[length] == '\\' && quote == `"` && length+1 < len(inner) {
					length++
				}
				length++
			}
			return start + len(quote), start + len(quote) + length
		}
	}
	stops := " \t\r\n\"';&|,"
	switch {
	case key == 0:
		stops = " \t\r\n" // the whole argument is the pair
		if pair := f.text[:start]; strings.Contains(pair, ":") || f.whole && !strings.Contains(pair, " ") {
			stops = "\r\n"
		}
	case f.text[key-1] == ';':
		stops = ";\"'\r\n" // a connection string
	case f.text[key-1] == '?' || f.text[key-1] == '&':
		stops = " \t\r\n\"'&#"
	}
	scheme := schemeLength(rest)
	if i := strings.IndexAny(rest[scheme:], stops); i >= 0 {
		return start, start + len(strings.TrimSuffix(rest[:scheme+i], `\`))
	}
	return start, len(f.text)
}

// tokens finds values that give themselves away: the shapes of known
// credentials and, if random is set, long random strings outside file paths.
func (f *finder) tokens(random bool) {
	if start := strings.Index(f.text, "PRIVATE KEY-----"); start >= 0 {
		start += len("PRIVATE KEY-----")
		end := strings.LastIndex(f.text, "-----END")
		if end < start {
			end = len(f.text)
		}
		// Line by line, so that a key's heading cannot hide the code after it.
		for from, to := range runs(f.text[start:end], func(c byte) bool { return isAlnum(c) || c == '+' || c == '/' || c == '=' }) {
			if line := f.text[start+from : start+to]; len(line) >= minToken || line[len(line)-1] == '=' {
				f.literal(start+from, start+to)
			}
		}
	}
	for start, end := range runs(f.text, func(c byte) bool { return c > ' ' && c != '"' && c != '\'' }) {
		if end-start < minToken {
			continue
		}
		word := f.text[start:end]
		random := random && !isPath(word) && !isPath(word[strings.IndexByte(word, '=')+1:])
		if random && isBase64(word) {
			f.literal(start, end)
		}
		for from, to := range runs(word, func(c byte) bool { return isWord(c) || c == '.' }) {
			token := strings.TrimRight(word[from:to], ".")
			if isKnownToken(token) {
				f.literal(start+from, start+from+len(token))
			} else if random && !isPin(word[:from], token) && !strings.HasPrefix(word[to:], "=$") && looksRandom(token) {
				f.literal(start+from, start+to)
			}
		}
	}
}
