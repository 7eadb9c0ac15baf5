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
    # Imports point one way: scenarios <- the core <- (fakes, judge) <- sim <- (autoscalers, reports) <- cmd.
    depguard:
      rules:
        types:
          files: ["**/scenarios/**", "**/invariants/**", "!$test"]
          deny:
            - {pkg: github.com/simrun/simrun/, desc: these are the bottom layer}
        core:
          files: ["**/internal/catalogue/**", "**/internal/contract/**", "**/internal/driver/**", "**/internal/judge/**", "**/internal/prose/**", "**/internal/scenariofile/**", "**/internal/site/**", "**/internal/wire/**", "**/internal/world/**", "!$test"]
          deny:
            - {pkg: github.com/simrun/simrun/internal/fake, desc: the core knows no cloud}
            - {pkg: github.com/simrun/simrun/providers, desc: the core knows no autoscaler}
            - {pkg: github.com/simrun/simrun/sim, desc: sim is above the core}
        truth:
          files: ["**/internal/judge/**", "**/internal/wire/**", "**/internal/world/**", "!$test"]
          deny:
            - {pkg: k8s.io, desc: the ground truth knows no protocol}
        fakes:
          files: ["**/internal/fake/**", "!$test"]
          deny:
            - {pkg: github.com/simrun/simrun/sim, desc: sim is above the fakes}
            - {pkg: github.com/simrun/simrun/internal/judge, desc: a fake must not know how it is judged}
            - {pkg: github.com/simrun/simrun/internal/contract, desc: a fake must not know the autoscaler}
        engine:
          files: ["**/internal/fake/**", "**/internal/registry/**", "**/internal/reports/**", "**/internal/shrink/**", "**/internal/sources/**", "**/sim/**", "!$test"]
          deny:
            - {pkg: github.com/aws, desc: users of sim must compile no cloud SDK}
            - {pkg: github.com/gophercloud, desc: users of sim must compile no cloud SDK}
            - {pkg: google.golang.org/api, desc: users of sim must compile no cloud SDK}
            - {pkg: github.com/simrun/simrun/providers, desc: the caller hands sim its autoscaler}
        reports:
          files: ["**/sim/**", "!**/simtest/**", "!$test"]
          deny:
            - {pkg: github.com/simrun/simrun/internal/reports, desc: reports is above sim}
        autoscalers:
          files: ["**/providers/**", "**/internal/reports/**", "**/cmd/**", "!$test"]
          deny:
            - {pkg: github.com/simrun/simrun/internal/world, desc: only the engine sees the ground truth}
            - {pkg: github.com/simrun/simrun/internal/wire, desc: autoscalers reach the gateway by HTTP}
            - {pkg: github.com/simrun/simrun/internal/fake, desc: autoscalers reach the fakes by HTTP}
formatters:
  enable: [gofmt]
