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
    # Imports point one way: see the tree in docs/architecture.md.
    depguard:
      rules:
        format:
          files:
            - "**/scenarios/**"
            - "!$test"
          deny:
            - {pkg: github.com/simrun/simrun/, desc: this is the bottom layer}
        internal:
          files:
            - "**/internal/{apiserver,autoscaler,catalog,cloud,cluster,engine,gateway,generate,goals,judge,karpenter,load,output,prose,registry,source,wellknown,world}/**"
            - "!**/{cmd,providers}/**/internal/**"
            - "!$test"
          deny:
            - {pkg: github.com/simrun/simrun/cmd, desc: internal imports no public package but scenarios}
            - {pkg: github.com/simrun/simrun/docs, desc: internal imports no public package but scenarios}
            - {pkg: github.com/simrun/simrun/invariants, desc: internal imports no public package but scenarios}
            - {pkg: github.com/simrun/simrun/providers, desc: internal imports no public package but scenarios}
            - {pkg: github.com/simrun/simrun/reports, desc: internal imports no public package but scenarios}
            - {pkg: github.com/simrun/simrun/sim, desc: internal imports no public package but scenarios}
        load:
          files:
            - "**/internal/{autoscaler,catalog,karpenter,load,output,prose,source,wellknown}/**"
            - "!**/scenariopath/**"
            - "!$test"
          deny:
            - {pkg: github.com/simrun/simrun/internal/world, desc: reading a scenario runs nothing}
            - {pkg: github.com/simrun/simrun/internal/cluster, desc: reading a scenario runs nothing}
            - {pkg: github.com/simrun/simrun/internal/gateway, desc: reading a scenario runs nothing}
            - {pkg: github.com/simrun/simrun/internal/apiserver, desc: reading a scenario runs nothing}
            - {pkg: github.com/simrun/simrun/internal/cloud, desc: reading a scenario runs nothing}
            - {pkg: github.com/simrun/simrun/internal/engine, desc: reading a scenario runs nothing}
            - {pkg: github.com/simrun/simrun/internal/registry, desc: reading a scenario runs nothing}
            - {pkg: github.com/simrun/simrun/internal/judge, desc: reading a scenario runs nothing}
            - {pkg: github.com/simrun/simrun/internal/goals, desc: reading a scenario runs nothing}
        world:
          files:
            - "**/internal/world/**"
            - "!$test"
          deny:
            - {pkg: github.com/simrun/simrun/internal/cluster, desc: it stands above this package}
            - {pkg: github.com/simrun/simrun/internal/gateway, desc: it stands above this package}
            - {pkg: github.com/simrun/simrun/internal/apiserver, desc: it stands above this package}
            - {pkg: github.com/simrun/simrun/internal/cloud, desc: it stands above this package}
            - {pkg: github.com/simrun/simrun/internal/engine, desc: it stands above this package}
            - {pkg: github.com/simrun/simrun/internal/registry, desc: it stands above this package}
            - {pkg: github.com/simrun/simrun/internal/judge, desc: it stands above this package}
            - {pkg: github.com/simrun/simrun/internal/goals, desc: it stands above this package}
        cluster:
          files:
            - "**/internal/cluster/**"
            - "!$test"
          deny:
            - {pkg: github.com/simrun/simrun/internal/gateway, desc: it stands above this package}
            - {pkg: github.com/simrun/simrun/internal/apiserver, desc: it stands above this package}
            - {pkg: github.com/simrun/simrun/internal/cloud, desc: it stands above this package}
            - {pkg: github.com/simrun/simrun/internal/engine, desc: it stands above this package}
            - {pkg: github.com/simrun/simrun/internal/registry, desc: it stands above this package}
            - {pkg: github.com/simrun/simrun/internal/judge, desc: it stands above this package}
            - {pkg: github.com/simrun/simrun/internal/goals, desc: it stands above this package}
        gateway:
          files:
            - "**/internal/gateway/**"
            - "!$test"
          deny:
            - {pkg: github.com/simrun/simrun/internal/apiserver, desc: it stands above this package}
            - {pkg: github.com/simrun/simrun/internal/cloud, desc: it stands above this package}
            - {pkg: github.com/simrun/simrun/internal/engine, desc: it stands above this package}
            - {pkg: github.com/simrun/simrun/internal/registry, desc: it stands above this package}
            - {pkg: github.com/simrun/simrun/internal/judge, desc: it stands above this package}
            - {pkg: github.com/simrun/simrun/internal/goals, desc: it stands above this package}
        apiserver:
          files:
            - "**/internal/apiserver/**"
            - "!$test"
          deny:
            - {pkg: github.com/simrun/simrun/internal/cloud, desc: it stands above this package}
            - {pkg: github.com/simrun/simrun/internal/engine, desc: it stands above this package}
            - {pkg: github.com/simrun/simrun/internal/registry, desc: it stands above this package}
            - {pkg: github.com/simrun/simrun/internal/judge, desc: it stands above this package}
            - {pkg: github.com/simrun/simrun/internal/goals, desc: it stands above this package}
        engine:
          files:
            - "**/internal/{cloud,engine}/**"
            - "!$test"
          deny:
            - {pkg: github.com/simrun/simrun/internal/judge, desc: a run must not know how it is judged}
            - {pkg: github.com/simrun/simrun/internal/goals, desc: a run must not know how it is judged}
            - {pkg: github.com/simrun/simrun/internal/registry, desc: the engine knows no cloud}
        truth:
          files:
            - "**/internal/{cluster,gateway,goals,judge,world}/**"
            - "**/invariants/**"
            - "!$test"
          deny:
            - {pkg: k8s.io/client-go, desc: the ground truth knows no protocol}
            - {pkg: github.com/simrun/simrun/internal/apiserver, desc: the ground truth knows no protocol}
            - {pkg: github.com/simrun/simrun/internal/autoscaler/marks, desc: only an autoscaler's policy says what its marks are}
            - {pkg: github.com/simrun/simrun/providers, desc: a check knows no cloud and no autoscaler}
            - {pkg: github.com/simrun/simrun/sim, desc: sim is above the checks}
        goals:
          files:
            - "**/internal/goals/**"
            - "!$test"
          deny:
            - {pkg: github.com/simrun/simrun/internal/judge, desc: a goal knows no excuse}
        fakes:
          files: ["**/providers/fake/**", "**/internal/{apiserver,cloud}/**", "!$test"]
          deny:
            - {pkg: github.com/simrun/simrun/sim, desc: sim is above the fakes}
            - {pkg: github.com/simrun/simrun/invariants, desc: a fake must not know how it is judged}
            - {pkg: github.com/simrun/simrun/internal/judge, desc: a fake must not know how it is judged}
            - {pkg: github.com/simrun/simrun/internal/autoscaler$, desc: a fake must not know the autoscaler}
        no-sdk:
          files: ["**/providers/fake/**", "**/internal/{engine,load,registry}/**", "**/{invariants,reports,sim}/**", "!$test"]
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
          files: ["**/providers/**", "!**/providers/fake/**", "**/reports/**", "**/cmd/**", "!$test",
            # These two look at a cluster as it stands at time 0, and run no autoscaler in it.
            "!**/cmd/simrun/internal/drill/**", "!**/cmd/simrun/internal/importer/**"]
          deny:
            - {pkg: github.com/simrun/simrun/internal/world, desc: only the engine sees the ground truth}
            - {pkg: github.com/simrun/simrun/internal/cluster, desc: only the engine sees the ground truth}
            - {pkg: github.com/simrun/simrun/internal/gateway, desc: autoscalers reach the gateway by HTTP}
            - {pkg: github.com/simrun/simrun/internal/apiserver, desc: autoscalers reach the fakes by HTTP}
formatters:
  enable: [gofmt, golines]
  settings:
    golines:
      max-len: 120
      tab-len: 1
      reformat-tags: false
