version: "2"
run:
  timeout: 30m
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocritic, misspell, nolintlint, revive, unconvert, unparam, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
  settings:
    misspell:
      mode: restricted
    revive:
      rules:
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,testing.TB"}]
        - name: error-naming
        - name: exported
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
    # Imports point one way: scenarios <- internal <- (fakes, invariants) <- sim <- (autoscalers, reports) <- cmd.
    depguard:
      rules:
        scenarios:
          files: ["**/scenarios/**", "!$test"]
          deny:
            - {pkg: github.com/simrun/simrun/internal, desc: scenarios is the bottom layer}
            - {pkg: github.com/simrun/simrun/invariants, desc: scenarios is the bottom layer}
            - {pkg: github.com/simrun/simrun/providers, desc: scenarios is the bottom layer}
            - {pkg: github.com/simrun/simrun/sim, desc: scenarios is the bottom layer}
        core:
          files: ["**/internal/world/**", "**/internal/wire/**", "**/internal/driver/**", "**/internal/site/**", "**/invariants/**", "!$test"]
          deny:
            - {pkg: github.com/simrun/simrun/providers, desc: the core knows no cloud and no autoscaler}
            - {pkg: github.com/simrun/simrun/sim, desc: sim is above the core}
            - {pkg: k8s.io, desc: the core knows no protocol}
        fakes:
          files: ["**/providers/fake/**", "!**/faketest/**", "!$test"]
          deny:
            - {pkg: github.com/simrun/simrun/sim, desc: sim is above the fakes}
            - {pkg: github.com/simrun/simrun/invariants, desc: a fake must not know how it is judged}
        engine:
          files: ["**/providers/fake/**", "**/sim/**", "!$test"]
          deny:
            - {pkg: github.com/aws, desc: users of sim must compile no cloud SDK}
            - {pkg: github.com/gophercloud, desc: users of sim must compile no cloud SDK}
            - {pkg: google.golang.org/api, desc: users of sim must compile no cloud SDK}
            - {pkg: github.com/simrun/simrun/providers/binary, desc: the caller hands sim its autoscaler}
            - {pkg: github.com/simrun/simrun/providers/escalator, desc: the caller hands sim its autoscaler}
            - {pkg: github.com/simrun/simrun/providers/reference, desc: the caller hands sim its autoscaler}
        reports:
          files: ["**/providers/fake/**", "**/sim/**", "!**/simtest/**", "!$test"]
          deny:
            - {pkg: github.com/simrun/simrun/internal/reports, desc: reports is above sim}
        autoscalers:
          files: ["**/providers/adapter/**", "**/providers/binary/**", "**/providers/escalator/**", "**/providers/internal/**", "**/providers/reference/**", "**/reports/**", "**/cmd/**", "!$test"]
          deny:
            - {pkg: github.com/simrun/simrun/internal/world, desc: only the engine sees the ground truth}
            - {pkg: github.com/simrun/simrun/internal/wire, desc: autoscalers reach the gateway by HTTP}
            - {pkg: github.com/simrun/simrun/providers/fake, desc: autoscalers reach the fakes by HTTP}
formatters:
  enable: [gofmt]
