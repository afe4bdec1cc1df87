version: "2"

run:
  build-tags: [e2e]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocognit
    - intrange
    - misspell
    - modernize
    - nilnesserr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    errcheck:
      # Closing what was only read, a lock or a connection loses no data.
      exclude-functions:
        - (io.Closer).Close
        - (io.ReadCloser).Close
        - (net.Conn).Close
        - (net.Listener).Close
        - (*github.com/gofrs/flock.Flock).Close
    gocognit:
      min-complexity: 30
    misspell:
      ignore-rules: [cancelled, cancelling]
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments: [{ allow-types-before: "*testing.T,testing.TB" }]
        - name: error-naming
        - name: exported
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: unreachable-code
        - name: unused-parameter
        - name: var-naming
    staticcheck:
      dot-import-whitelist: [interlock/internal/station/stationtest]
      # Errors are sentences written for people.
      checks: [all, -ST1005]
    # A package imports only rows below its own; docs/architecture.md has the table.
    # An upper row lists what is above it, and a lower row what is below.
    depguard:
      rules:
        endpoint:
          list-mode: lax
          files: ["${base-path}/web/endpoint/**", "!$test"]
          deny: [{pkg: interlock/web$}]
        handlers:
          list-mode: lax
          files: ["${base-path}/handlers/**", "!$test"]
          deny: [{pkg: interlock/web}]
        views:
          list-mode: lax
          files: ["${base-path}/views/**", "!$test"]
          deny: [{pkg: interlock/web}, {pkg: interlock/handlers}]
        doctor-tray-bridge:
          list-mode: lax
          files:
            ["${base-path}/internal/doctor/**", "${base-path}/internal/tray/**", "${base-path}/internal/bridge/**",
             "!$test"]
          deny: [{pkg: interlock/web}, {pkg: interlock/handlers}, {pkg: interlock/views}]
        station:
          list-mode: lax
          files: ["${base-path}/internal/station/**", "!$test"]
          deny:
            [{pkg: interlock/web}, {pkg: interlock/handlers}, {pkg: interlock/views}, {pkg: interlock/internal/doctor},
             {pkg: interlock/internal/tray}, {pkg: interlock/internal/bridge}]
        service-desktop:
          list-mode: lax
          files: ["${base-path}/internal/service/**", "${base-path}/internal/desktop/**", "!$test"]
          deny:
            [{pkg: interlock/web}, {pkg: interlock/handlers}, {pkg: interlock/views}, {pkg: interlock/internal/doctor},
             {pkg: interlock/internal/tray}, {pkg: interlock/internal/bridge}, {pkg: interlock/internal/station}]
        areas:
          list-mode: lax
          files: ["${base-path}/internal/areas/**", "!$test"]
          deny:
            [{pkg: interlock/web}, {pkg: interlock/handlers}, {pkg: interlock/views}, {pkg: interlock/internal/doctor},
             {pkg: interlock/internal/tray}, {pkg: interlock/internal/bridge}, {pkg: interlock/internal/station},
             {pkg: interlock/internal/service}, {pkg: interlock/internal/desktop}]
        governance:
          list-mode: lax
          files: ["${base-path}/internal/governance/**", "!$test"]
          deny:
            [{pkg: interlock/web}, {pkg: interlock/handlers}, {pkg: interlock/views}, {pkg: interlock/internal/doctor},
             {pkg: interlock/internal/tray}, {pkg: interlock/internal/bridge}, {pkg: interlock/internal/station},
             {pkg: interlock/internal/service}, {pkg: interlock/internal/desktop}, {pkg: interlock/internal/areas}]
        hook:
          list-mode: lax
          files: ["${base-path}/internal/hook/**", "!$test"]
          deny:
            [{pkg: interlock/web}, {pkg: interlock/handlers}, {pkg: interlock/views}, {pkg: interlock/internal/doctor},
             {pkg: interlock/internal/tray}, {pkg: interlock/internal/bridge}, {pkg: interlock/internal/station},
             {pkg: interlock/internal/service}, {pkg: interlock/internal/desktop}, {pkg: interlock/internal/areas},
             {pkg: interlock/internal/governance}]
        relay:
          list-mode: lax
          files: ["${base-path}/internal/relay/**", "!$test"]
          deny:
            [{pkg: interlock/web}, {pkg: interlock/handlers}, {pkg: interlock/views}, {pkg: interlock/internal/doctor},
             {pkg: interlock/internal/tray}, {pkg: interlock/internal/bridge}, {pkg: interlock/internal/station},
             {pkg: interlock/internal/service}, {pkg: interlock/internal/desktop}, {pkg: interlock/internal/areas},
             {pkg: interlock/internal/governance}, {pkg: interlock/internal/hook}]
        catalog:
          list-mode: lax
          files: ["${base-path}/internal/catalog/**", "!$test"]
          deny:
            [{pkg: interlock/web}, {pkg: interlock/handlers}, {pkg: interlock/views}, {pkg: interlock/internal/doctor},
             {pkg: interlock/internal/tray}, {pkg: interlock/internal/bridge}, {pkg: interlock/internal/station},
             {pkg: interlock/internal/service}, {pkg: interlock/internal/desktop}, {pkg: interlock/internal/areas},
             {pkg: interlock/internal/governance}, {pkg: interlock/internal/hook}, {pkg: interlock/internal/relay}]
        oauth:
          list-mode: lax
          files: ["${base-path}/internal/oauth/**", "!$test", "!**/oauthtest/**"]
          deny:
            [{pkg: interlock/web}, {pkg: interlock/handlers}, {pkg: interlock/views}, {pkg: interlock/internal/doctor},
             {pkg: interlock/internal/tray}, {pkg: interlock/internal/bridge}, {pkg: interlock/internal/station},
             {pkg: interlock/internal/service}, {pkg: interlock/internal/desktop}, {pkg: interlock/internal/areas},
             {pkg: interlock/internal/governance}, {pkg: interlock/internal/hook}, {pkg: interlock/internal/relay},
             {pkg: interlock/internal/catalog}]
        gate:
          list-mode: lax
          files: ["${base-path}/internal/gate/**", "!$test"]
          deny: [{pkg: interlock/}]
          allow:
            [interlock/internal/settings, interlock/internal/account, interlock/internal/journal,
             interlock/internal/vault, interlock/internal/provider, interlock/internal/upstream, interlock/internal/proc,
             interlock/store, interlock/internal/policy, interlock/internal/shell, interlock/internal/configfile,
             interlock/internal/identity, interlock/internal/wire, interlock/internal/capability,
             interlock/internal/fault, interlock/internal/loopback, interlock/internal/version, interlock/internal/watch,
             interlock/static, interlock/docs]
        settings:
          list-mode: lax
          files: ["${base-path}/internal/settings/**", "!$test"]
          deny: [{pkg: interlock/}]
          allow:
            [interlock/internal/account, interlock/internal/journal, interlock/internal/vault,
             interlock/internal/provider, interlock/internal/upstream, interlock/internal/proc, interlock/store,
             interlock/internal/policy, interlock/internal/shell, interlock/internal/configfile,
             interlock/internal/identity, interlock/internal/wire, interlock/internal/capability,
             interlock/internal/fault, interlock/internal/loopback, interlock/internal/version, interlock/internal/watch,
             interlock/static, interlock/docs]
        account:
          list-mode: lax
          files: ["${base-path}/internal/account/**", "!$test"]
          deny: [{pkg: interlock/}]
          allow:
            [interlock/internal/journal, interlock/internal/vault, interlock/internal/provider,
             interlock/internal/upstream, interlock/internal/proc, interlock/store, interlock/internal/policy,
             interlock/internal/shell, interlock/internal/configfile, interlock/internal/identity,
             interlock/internal/wire, interlock/internal/capability, interlock/internal/fault,
             interlock/internal/loopback, interlock/internal/version, interlock/internal/watch, interlock/static,
             interlock/docs]
        journal:
          list-mode: lax
          files: ["${base-path}/internal/journal/**", "!$test"]
          deny: [{pkg: interlock/}]
          allow:
            [interlock/internal/vault, interlock/internal/provider, interlock/internal/upstream, interlock/internal/proc,
             interlock/store, interlock/internal/policy, interlock/internal/shell, interlock/internal/configfile,
             interlock/internal/identity, interlock/internal/wire, interlock/internal/capability,
             interlock/internal/fault, interlock/internal/loopback, interlock/internal/version, interlock/internal/watch,
             interlock/static, interlock/docs]
        vault:
          list-mode: lax
          files: ["${base-path}/internal/vault/**", "!$test"]
          deny: [{pkg: interlock/}]
          allow:
            [interlock/internal/provider, interlock/internal/upstream, interlock/internal/proc, interlock/store,
             interlock/internal/policy, interlock/internal/shell, interlock/internal/configfile,
             interlock/internal/identity, interlock/internal/wire, interlock/internal/capability,
             interlock/internal/fault, interlock/internal/loopback, interlock/internal/version, interlock/internal/watch,
             interlock/static, interlock/docs]
        provider:
          list-mode: lax
          files: ["${base-path}/internal/provider/**", "!$test"]
          deny: [{pkg: interlock/}]
          allow:
            [interlock/internal/upstream, interlock/internal/proc, interlock/store, interlock/internal/policy,
             interlock/internal/shell, interlock/internal/configfile, interlock/internal/identity,
             interlock/internal/wire, interlock/internal/capability, interlock/internal/fault,
             interlock/internal/loopback, interlock/internal/version, interlock/internal/watch, interlock/static,
             interlock/docs]
        upstream:
          list-mode: lax
          files: ["${base-path}/internal/upstream/**", "!$test"]
          deny: [{pkg: interlock/}]
          allow:
            [interlock/internal/proc, interlock/store, interlock/internal/policy, interlock/internal/shell,
             interlock/internal/configfile, interlock/internal/identity, interlock/internal/wire,
             interlock/internal/capability, interlock/internal/fault, interlock/internal/loopback,
             interlock/internal/version, interlock/internal/watch, interlock/static, interlock/docs]
        proc:
          list-mode: lax
          files: ["${base-path}/internal/proc/**", "!$test"]
          deny: [{pkg: interlock/}]
          allow:
            [interlock/store, interlock/internal/policy, interlock/internal/shell, interlock/internal/configfile,
             interlock/internal/identity, interlock/internal/wire, interlock/internal/capability,
             interlock/internal/fault, interlock/internal/loopback, interlock/internal/version, interlock/internal/watch,
             interlock/static, interlock/docs]
        store:
          list-mode: lax
          files: ["${base-path}/store/**", "!$test"]
          deny: [{pkg: interlock/}]
          allow:
            [interlock/store, interlock/internal/policy, interlock/internal/shell, interlock/internal/configfile,
             interlock/internal/identity, interlock/internal/wire, interlock/internal/capability,
             interlock/internal/fault, interlock/internal/loopback, interlock/internal/version, interlock/internal/watch,
             interlock/static, interlock/docs]
        policy:
          list-mode: lax
          files: ["${base-path}/internal/policy/**", "!$test"]
          deny: [{pkg: interlock/}]
          allow:
            [interlock/internal/policy, interlock/internal/shell, interlock/internal/configfile,
             interlock/internal/identity, interlock/internal/wire, interlock/internal/capability,
             interlock/internal/fault, interlock/internal/loopback, interlock/internal/version, interlock/internal/watch,
             interlock/static, interlock/docs]
        shell:
          list-mode: lax
          files: ["${base-path}/internal/shell/**", "!$test"]
          deny: [{pkg: interlock/}]
          allow:
            [interlock/internal/configfile, interlock/internal/identity, interlock/internal/wire,
             interlock/internal/capability, interlock/internal/fault, interlock/internal/loopback,
             interlock/internal/version, interlock/internal/watch, interlock/static, interlock/docs]
        configfile-identity-wire:
          list-mode: lax
          files:
            ["${base-path}/internal/configfile/**", "${base-path}/internal/identity/**", "${base-path}/internal/wire/**",
             "!$test"]
          deny: [{pkg: interlock/}]
          allow:
            [interlock/internal/capability, interlock/internal/fault, interlock/internal/loopback,
             interlock/internal/version, interlock/internal/watch, interlock/static, interlock/docs]
        capability:
          list-mode: lax
          files: ["${base-path}/internal/capability/**", "!$test"]
          deny: [{pkg: interlock/}]
          allow:
            [interlock/internal/fault, interlock/internal/loopback, interlock/internal/version, interlock/internal/watch,
             interlock/static, interlock/docs]
        leaves:
          list-mode: lax
          files:
            ["${base-path}/internal/fault/**", "${base-path}/internal/loopback/**", "${base-path}/internal/version/**",
             "${base-path}/internal/watch/**", "${base-path}/static/**", "${base-path}/docs/**", "!$test"]
          deny: [{pkg: interlock/}]
          allow: [interlock/internal/fault]
