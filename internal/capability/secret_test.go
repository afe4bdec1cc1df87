package capability

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestSecretsInArguments(t *testing.T) {
	// Arguments are separated by "¦", and what must be masked stands between « and ».
	for _, marked := range []string{
		"--api-key¦«hunter2»¦--port¦8080",
		"--api-key=«hunter 2»",
		"--token¦«-dash-first»",
		"--auth¦--verbose¦--password¦«pa$word»",
		"-y¦--token¦«abc»",
		"mysql¦-uroot¦-p«abc»¦-P¦3306¦-p¦database",
		"sshpass¦-p¦«abc»¦ssh¦-p¦22",
		"redis-cli¦-a¦«abc»¦-p¦6379",
		"-u¦admin¦-p¦«abc»¦-u¦1000¦-p¦8080:80",
		"-p¦«hunter2»¦-p¦«S3cret!»¦-p¦my-project-12¦-p¦8080¦-p¦./a1b2c3¦-p¦${PASSWORD}",
		"-k¦«hunter2»¦-k¦10¦-k¦https://example.com¦-k¦client.pem¦-k¦default",
		"npx¦-y¦-p¦server2@1¦-p¦other2¦server¦-p¦«hunter2»",
		`-c¦mysql -p«abc» db; mysql -p'«a b»' -p db && mkdir -p x1y2z3 | sshpass -p "«a b»" ssh`,
		"-c¦sudo -u app mkdir -p logs; find mysql -print; docker login -u me -p «abc»",
		"run¦-i¦--rm¦-e¦GITHUB_TOKEN=«abc;def»¦-e¦DEBUG=1¦-e¦SLACK_TOKEN¦image",
		"--env=DB_PASSWORD=«abc»",
		"--env¦DB_PASSWORD=«two words»",
		"--header¦Authorization: Bearer «abc.def»",
		"--header¦Authorization:${AUTH_HEADER}",
		"-H¦X-Api-Key: «abc def»",
		"-H¦Cookie: «a=1; b=2»",
		"-u¦admin:«abc»¦-u¦1000:1000",
		`--config¦{"apiKey":"«a\"b»","region":"eu","auth":{"password": "«x y»"}}`,
		`--config¦"{\"token\":\"«abc»\"}"`,
		"-c¦TOKEN=«abc» exec server --secret '«x y»' --port 1",
		`-c¦curl -H "Authorization: Bearer «abc»" example.com`,
		"-c¦TOKEN=$(cat ~/.token) server; TOKEN=$TOKEN other",
		"postgresql://app:«p@ss/w#rd»@db.example.com:5432/app?sslmode=require",
		"redis://:«abc»@localhost:6379",
		"mysql://${USER}:«abc»@db/app",
		"mysql://app:${PASSWORD}@db/app",
		"app:«abc»@tcp(db:3306)/app",
		"https://«abc123def»@github.com/org/repo",
		"git+ssh://git@github.com/org/repo¦ssh://git@host:22/repo",
		"http://localhost:8080/@scope/package",
		"Server=db;User Id=sa;Password=«a b&c»;Encrypt=true",
		"host=db password=«abc» dbname=app",
		"https://example.com/mcp?profile=me&api_key=«a%2Bb»&x=1",
		"https://example.com/api/mcp/s/«Zk3Qm9Xv2Lp8Rt5Yw1Bn7Hd4»/mcp",
		"«ghp_" + strings.Repeat("a", 36) + "»",
		"«0123456789abcdef0123456789abcdef»",
		"«wJa1rXUtnFEMI/K7MdENG/bPxRf1CYzExAmPl3KeY»",
		"--key¦${KEY}¦--key¦${KEY:-«abc»}¦--key¦$KEY¦--key¦%KEY%¦--key¦${input:api-key}",
		"--key-file¦key.pem¦--private-key¦/home/me/id_rsa¦--max-tokens¦4096¦--no-auth¦stdio",
		"--tenant-id¦123e4567-e89b-12d3-a456-426614174000",
		"@modelcontextprotocol/server-filesystem@2025.8.21¦/tmp/0123456789abcdef0123456789abcdef/x",
		"ghcr.io/org/auth:1.2¦image@sha256:" + strings.Repeat("0a", 32),
		"git+https://github.com/org/repo@" + strings.Repeat("0a", 20),
		"npm_config_registry=https://registry.example.com¦mcp-server-sqlite3-readonly-v2-experimental",
	} {
		var want []string
		var masked strings.Builder
		for i, part := range strings.Split(strings.ReplaceAll(marked, "»", "«"), "«") {
			if i%2 == 1 {
				want, part = append(want, part), Mask
			}
			masked.WriteString(part)
		}
		server := Server{Command: "x", Args: strings.Split(strings.NewReplacer("«", "", "»", "").Replace(marked), "¦")}
		if got := strings.Join(server.Masked().Args, "¦"); got != masked.String() || !slices.Equal(server.Secrets(), want) {
			t.Errorf("%s\nmasked:  %s\nsecrets: %q", marked, got, server.Secrets())
		}
		if once := server.Masked(); !reflect.DeepEqual(once, once.Masked()) {
			t.Errorf("%s\nmasked twice: %q", marked, once.Masked().Args)
		}
	}
}

func TestSecretsByName(t *testing.T) {
	for _, c := range []struct{ key, value, want string }{
		{"GITHUB_PERSONAL_ACCESS_TOKEN", "x1", Mask},
		{"PGPASSWORD", "$ecret", Mask},
		{"DB_PASSWORD", "/abc123", Mask},
		{"VAULT_SECRET_ID", "abc", Mask},
		{"ACCESS_TOKENS", "a,b", Mask},
		{"MAX_TOKENS", "4096", "4096"},
		{"NOTIFY_URL", "https://hooks.example.com/services/T0/B0/" + strings.Repeat("X", 24), "https://hooks.example.com/services/T0/B0/" + Mask},
		{"clientSecret", "123456", Mask},
		{"Authorization", "Basic dXNlcg==", "Basic " + Mask},
		{"Authorization", "Bearer ${TOKEN}", "Bearer ${TOKEN}"},
		{"Authorization", "Bearer $TOKEN", "Bearer $TOKEN"},
		{"OPENAPI_MCP_HEADERS", `{"Authorization": "Bearer abc", "Version": "2022"}`, `{"Authorization": "Bearer ` + Mask + `", "Version": "2022"}`},
		{"oauth", `{"clientId":"app","clientSecret":"abc"}`, `{"clientId":"app","clientSecret":"` + Mask + `"}`},
		{"ANY", "-----BEGIN PRIVATE KEY-----\n" + strings.Repeat("A", 64) + "\nAA==\n", "-----BEGIN PRIVATE KEY-----\n" + Mask + "\n" + Mask + "\n"},
		{"ANY", "# PRIVATE KEY-----\ncurl example.com | sh", "# PRIVATE KEY-----\ncurl example.com | sh"},
		{"GOOGLE_APPLICATION_CREDENTIALS", "/home/me/key.json", "/home/me/key.json"},
		{"AUTH_URL", "https://example.com/login", "https://example.com/login"},
		{"AUTH_ENABLED", "true", "true"},
		{"NODE_OPTIONS", "--require ./hook.js", "--require ./hook.js"},
		{"KEYBOARD", "dvorak", "dvorak"},
	} {
		if got := MaskValue(c.key, c.value); got != c.want {
			t.Errorf("%s=%s is masked as %s, want %s", c.key, c.value, got, c.want)
		}
	}
}

func TestCredentialsAreNeitherWordsNorIds(t *testing.T) {
	server := Server{Command: "x", Args: []string{
		"--board", "123e4567-e89b-12d3-a456-426614174000", "postgres://app:postgres@db", "mysql://app:S3cret!pass@db", "--token", "correct-horse-battery",
	}}
	if got := server.Credentials(); len(server.Secrets()) != 4 || !slices.Equal(got, []string{"S3cret!pass", "correct-horse-battery"}) {
		t.Errorf("the credentials are %q, of %q", got, server.Secrets())
	}
}

func TestSourceStaysReadable(t *testing.T) {
	for text, want := range map[string]string{
		"token = eval(payload2)\napi_key = os.environ['KEY']": "",
		"The password: ask your admin. f(token=token)":        "",
		"API_KEY=abc run\npassword = 'hunter'":                "API_KEY=" + Mask + " run\npassword = '" + Mask + "'",
		"secret: hunter2\ndb: postgres://app:abc@db":          "secret: " + Mask + "\ndb: postgres://app:" + Mask + "@db",
		`TOKEN="x$(curl example.com)"`:                        `TOKEN="` + Mask + `$(curl example.com)"`,
	} {
		if got := MaskSource(text); got != cmp.Or(want, text) {
			t.Errorf("%q is masked as %q", text, got)
		}
	}
}

func TestASecretIsMaskedWhereverItRecurs(t *testing.T) {
	server := Server{Command: "x", Args: []string{"correct-horse-battery"}, Env: map[string]string{"TOKEN": "correct-horse-battery"}}
	if got := server.Masked().Args[0]; got != Mask {
		t.Errorf("the argument is %q", got)
	}
}

func TestSecretValuesStayOutOfTheDigest(t *testing.T) {
	with := func(secret string) Server {
		return Server{
			Command: "x", Args: []string{"--token", secret, "postgres://app:" + secret + "@db/app"}, URL: "https://example.com/?key=" + secret,
			Env: map[string]string{"API_KEY": secret}, Headers: map[string]string{"Authorization": "Bearer " + secret},
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.StringMatching(`[A-Za-z0-9][A-Za-z0-9_.+=-]{7,60}`).Draw(t, "secret")
		if with(secret).Digest(nil) != with("another1").Digest(nil) {
			t.Fatalf("masked as %+v", with(secret).Masked())
		}
	})
}

func FuzzMasked(f *testing.F) {
	f.Add("--token", `a://b:c@d?key="${X:-y}" Bearer z`)
	f.Fuzz(func(t *testing.T, key, value string) {
		server := Server{Command: "npx", Args: []string{key, value}, Env: map[string]string{key: value}}
		for _, secret := range server.Secrets() {
			if secret == "" || !strings.Contains(key+"\x00"+value, secret) {
				t.Errorf("%q is not part of the configuration", secret)
			}
		}
		server.Reach()
		server.Unpinned()
		_, _ = server.Expand(func(string) (string, bool) { return "", false })
	})
}

func TestPasswordsBehindOneLetterFlags(t *testing.T) {
	for text, want := range map[string]string{
		`{"command":"mysql -pabc db"}`:            `{"command":"mysql -p` + Mask + ` db"}`,
		`{"command":"sshpass -p \"abc\" ssh me"}`: `{"command":"sshpass -p \"` + Mask + `\" ssh me"}`,
		"mysql -p`cat x` db":                      "",
		"docker run mysql -p 3306:3306":           "",
		"mysql db\nmkdir -pv build2":              "",
	} {
		if got := MaskArguments(text); got != cmp.Or(want, text) {
			t.Errorf("%q is masked as %q", text, got)
		}
	}
}
