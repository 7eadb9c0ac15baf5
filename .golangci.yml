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
    # Imports point one way: scenarios <- the core <- (fakes, invariants) <- sim <- (autoscalers, reports) <- cmd.
    depguard:
      rules:
        format:
          files: ["**/scenarios/**", "!$test"]
          deny:
            - {pkg: github.com/simrun/simrun/, desc: this is the bottom layer}
        core:
          files:
            - "**/internal/{apiserver,autoscaler,catalog,cloud,crd,driver,engine,gateway,inprocess}/**"
            - "**/internal/{judge,karpenter,manifest,prose,scenariofile,site,world}/**"
            - "!$test"
          deny:
            - {pkg: github.com/simrun/simrun/internal/registry, desc: the core knows no cloud}
            - {pkg: github.com/simrun/simrun/providers, desc: the core knows no cloud and no autoscaler}
            - {pkg: github.com/simrun/simrun/invariants, desc: the checks are above the core}
            - {pkg: github.com/simrun/simrun/sim, desc: sim is above the core}
        truth:
          files: ["**/internal/{gateway,judge,world}/**", "**/invariants/**", "!$test"]
          deny:
            - {pkg: k8s.io/client-go, desc: the ground truth knows no protocol}
            - {pkg: github.com/simrun/simrun/internal/apiserver, desc: the ground truth knows no protocol}
            - {pkg: github.com/simrun/simrun/internal/marks, desc: only an autoscaler's policy says what its marks are}
            - {pkg: github.com/simrun/simrun/providers, desc: a check knows no cloud and no autoscaler}
            - {pkg: github.com/simrun/simrun/sim, desc: sim is above the checks}
        fakes:
          files: ["**/providers/fake/**", "**/internal/{apiserver,cloud}/**", "!$test"]
          deny:
            - {pkg: github.com/simrun/simrun/sim, desc: sim is above the fakes}
            - {pkg: github.com/simrun/simrun/invariants, desc: a fake must not know how it is judged}
            - {pkg: github.com/simrun/simrun/internal/judge, desc: a fake must not know how it is judged}
            - {pkg: github.com/simrun/simrun/internal/autoscaler, desc: a fake must not know the autoscaler}
        no-sdk:
          files: ["**/providers/fake/**", "**/internal/{engine,registry,shrink,sources}/**", "**/{invariants,reports,sim}/**", "!$test"]
          deny:
            - {pkg: github.com/aws, desc: users of sim must compile no cloud SDK}
            - {pkg: github.com/gophercloud, desc: users of sim must compile no cloud SDK}
            - {pkg: google.golang.org/api, desc: users of sim must compile no cloud SDK}
            - {pkg: github.com/simrun/simrun/providers/adapter, desc: the caller hands sim its autoscaler}
            - {pkg: github.com/simrun/simrun/providers/binary, desc: the caller hands sim its autoscaler}
            - {pkg: github.com/simrun/simrun/providers/escalator, desc: the caller hands sim its autoscaler}
            - {pkg: github.com/simrun/simrun/providers/reference, desc: the caller hands sim its autoscaler}
        sim:
          files: ["**/sim/**", "!**/simtest/**", "!$test"]
          deny:
            - {pkg: github.com/simrun/simrun/reports, desc: reports is above sim}
        autoscalers:
          files: ["**/providers/**", "!**/providers/fake/**", "**/reports/**", "**/cmd/**", "!$test"]
          deny:
            - {pkg: github.com/simrun/simrun/internal/world, desc: only the engine sees the ground truth}
            - {pkg: github.com/simrun/simrun/internal/gateway, desc: autoscalers reach the gateway by HTTP}
            - {pkg: github.com/simrun/simrun/internal/apiserver, desc: autoscalers reach the fakes by HTTP}
formatters:
  enable: [gofmt, golines]
  settings:
    golines:
      max-len: 120
      tab-len: 1
      reformat-tags: false
