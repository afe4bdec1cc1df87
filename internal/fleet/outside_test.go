package fleet

import "testing"

func TestWhichVersionsOfNATSAreTaken(t *testing.T) {
	for version, want := range map[string]bool{
		"": false, "1.4.1": false, "2.10.29": false, "2.11.14": false, "2.12.5": false,
		"2.11.15": true, "2.12.6": true, "2.14.0-RC.1": true, "3.0.0": true,
	} {
		if err := checkServer(version, minPayload); (err == nil) != want {
			t.Errorf("version %q: %v", version, err)
		}
	}
}
