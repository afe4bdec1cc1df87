package capability

import "testing"

func TestAnExampleIsNoCredential(t *testing.T) {
	for text, want := range map[string]int{
		"postgres://user:password@localhost:5432/db":      0,
		"postgresql://postgres:postgres@db/app":           0,
		"mysql://root:<your password>@db":                 0,
		"mysql://root:<password>@db":                      0,
		"redis://:YOUR_PASSWORD_HERE@cache":               0,
		"mongodb://app:{pw}@db amqp://a:****@mq":          0,
		"postgres://postgres:mysecretpassword@db":         0,
		"https://username@example.com/repo.git":           0,
		"ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx":        0,
		"postgres://user:password1@localhost/db":          1,
		"x://u:pass@db\r\n\nmysql://root:k9Tq-walrus@db":  3,
		"\nghp_" + "a1B2a1B2a1B2a1B2a1B2a1B2a1B2a1B2a1B2": 2,
	} {
		if got := CredentialLine(text); got != want {
			t.Errorf("%q has a credential in line %d, want %d", text, got, want)
		}
	}
}
