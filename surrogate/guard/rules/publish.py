"""Publishing a package, image or site, and changing a live system."""

from surrogate.guard.patterns import Table, names

COMMANDS = Table({
    # Packages
    "npm pnpm yarn bun": """publish|pub|unpublish|deprecate|star, npm publish, npm tag add|remove
        dist-tag*|tag add|rm|remove
        owner add|rm|remove, access set|grant|revoke|public|restricted, token create|revoke
        team create|add|rm""",
    "uv poetry hatch flit pdm rye deno jsr lerna changeset rush vsce ovsx wasm-pack elm": "publish|unpublish",
    "twine": "upload|register",
    "setup": "... upload|register",
    "maturin": "publish|upload",
    "anaconda devpi conan cabal stack luarocks hf": "upload|upload-*",
    "cpan-upload semantic-release release-it np gh-pages chromatic clean-publish surge ghr": "...",
    "auto": "shipit|release|canary",
    "release-please": "release-pr|github-release",
    "release-plz": "release|release-pr",
    "cargo": """publish|yank, owner --add|--remove|-a|-r, release --execute|-*x, workspaces|ws publish
        shuttle|lambda deploy""",
    "cargo-release": "--execute|-*x",
    "gem": "push|yank, owner -a|--add|-r|--remove",
    "dotnet": "nuget push|delete",
    "nuget choco paket": "push|delete",
    "mvn": "... deploy|deploy:*|*:deploy|release:perform|release:prepare|jib:build|site-deploy",
    "gradle": """... publish|*:publish|*publishplugins|*publish*repository
        ... *publishto*central*|*publishtosonatype
        ... *publish*bundle|*publish*apk|uploadarchives|jib|*deploy|release|appdistributionupload*
        ... closeandrelease*|artifactorypublish|bintrayupload""",
    "sbt mill": "... publish|publishsigned|*.publish|release|ci-release|sonatype*",
    "lein": "deploy|release",
    "mix": "hex.publish|hex.retire",
    "rebar3": "hex publish",
    "gleam opam": "publish",
    "dart flutter": "pub publish",
    "pod": "trunk push|delete, repo push",
    "swift": "package-registry publish",
    "goreleaser": "release|publish|continue, $",
    "jreleaser": "release|full-release|publish|deploy|upload|announce",
    "ansible-galaxy": "collection publish, role import",
    "buf oras cachix wally clasp": "push",
    "jf jfrog": "rt upload|u|delete|del",
    "dput": "...",
    "snapcraft": "upload|release",
    "web-ext": "sign",
    "electron-builder": "--publish=always|-p=always",
    "fastlane": "... deliver|pilot|supply|beta|release|deploy*|upload_*",
    "eas": "submit|update|build|deploy",
    "expo": "publish|upload:*",
    "xcrun": "altool --upload-app, notarytool submit",
    "gh glab": "release create|upload|edit|delete*, workflow run, repo create|edit",
    # Images
    "docker": """push, image|manifest|compose|plugin push, --push, buildx imagetools create, stack deploy|rm
        --output=type=registry*|--output=*push=true*|-o=type=registry*, service create|update|rm|scale""",
    "docker-compose": "push",
    "skopeo": "copy|sync * docker://*, delete",
    "crane regctl": "push|copy|cp|tag|delete|mutate, image copy",
    "ko": "build|publish|apply|resolve !--local !-L !--push=false",
    "cosign": "sign|attest|upload|attach",
    "pack": "--publish",
    "ollama": "push",
    # Sites and services
    "mkdocs": "gh-deploy",
    "mike": "--push|-*p",
    "ghp-import": "--push|-*p",
    "ng docusaurus hugo hexo": "deploy",
    "wrangler": """deploy|publish|delete|rollback, pages|versions|triggers deploy|publish|upload
        d1|kv|r2 --remote
        secret put|delete|bulk, d1|queues create|delete, kv*|r2 ... put|delete|create !--local""",
    "netlify": "deploy|env:set|env:unset|env:import|sites:create|sites:delete",
    "firebase": "deploy|*:deploy|*:delete|*:set|*:remove|*:update|*:push|*:disable|*:distribute|*:clone",
    "supabase": "db push !--local, functions deploy|delete, secrets set|unset, projects create|delete",
    "serverless": "deploy|remove|rollback",
    "sam": "deploy|publish|delete|sync|package",
    "cdk sst": "deploy|destroy|bootstrap|remove|watch",
    "amplify": "push|publish|delete",
    "eb copilot": "deploy|create|terminate|setenv, * deploy|delete",
    "zappa chalice": "deploy|update|undeploy|delete",
    "railway azd": "up|deploy|down|redeploy|provision",
    "gcloud az doctl": "* deploy|create|delete|update *, * * create|delete|update *",
    "func": "azure functionapp publish",
    "kamal": "deploy|redeploy|setup|rollback|remove",
    "cap fab dep": "... deploy*",
    "render koyeb": "deploys|services|apps create|update|delete|redeploy, restart",
    "cf": "push|delete",
    "shopify": "theme push|publish, app deploy|release",
    "convex modal deployctl sanity forge hasura": "deploy, migrate|metadata apply --endpoint=https*",
    # Infrastructure
    "terraform": """apply|destroy|import|taint|untaint|force-unlock, state rm|mv|push, workspace delete
        run-all apply|destroy""",
    "tf": "apply|destroy",  # also a common alias of terraform
    "pulumi": "up|update|destroy|import|refresh, stack rm",
    "helm": "install|upgrade|uninstall|delete|rollback|push|cm-push",
    "helmfile": "apply|sync|destroy",
    "kubectl": """apply|create|delete|replace|patch|edit|scale|autoscale|set|expose|run
        label|annotate|drain|cordon
        uncordon|taint|exec|cp|debug|new-app|start-build, rollout restart|undo|pause|resume""",
    "skaffold": "run|deploy|delete|dev",
    "argocd": "app sync|create|delete|set|rollback",
    "flux": "bootstrap|reconcile|create|delete|push|install|suspend|resume",
    "eksctl kops": "create|delete|update|upgrade|scale",
    "istioctl": "install|uninstall",
    "nomad": "run|stop, job run|stop",
    "vault consul": "write|delete, kv put|delete|patch|destroy",
    "packer": "build",
    "ansible-playbook": "!--check !-C !--syntax-check !--list-tasks !--list-hosts !--list-tags",
    "ansible": "-a|--args !--check",
})  # fmt: skip

# Forms that match a rule above and yet stay on this machine.
REHEARSALS = Table({
    "goreleaser": "--snapshot|--skip-publish|--skip=*publish*",
    "semantic-release release-it": "-d",
    "cargo dart flutter": "... publish -n",
    "dotnet": "publish",
    "prisma": "migrate deploy",
    "eas": "build --local",
    "serverless": "--noDeploy",
    "gradle": "-m|-x=publish*",
    "kubectl": "--local",
    "rclone gsutil": "-n",
    "tf": "publish !--push",
})  # fmt: skip

# For a tool that has no rule for them, these first words are enough.
VERBS = "publish|deploy"
VERBS_OF_STRANGERS = """publish*|unpublish|deploy|deploy-*|redeploy|upload*|push|release|ship
    * publish|deploy|upload|push"""

_LOOKS = "list|ls|show|get|describe|status|logs|info|version|help|whoami|view|inspect"

# For these tools, everything that is not listed is denied.
READS_ONLY = Table({
    "aws": """$, * $, ... help $
        * describe*|list*|get*|head-*|batch-get-*|lookup-*|search*|filter-*|validate-*
        * ls|scan|query|tail|wait|presign|simulate-*""",
    "gcloud az doctl oci hcloud linode-cli scw": f"""$, ... {_LOOKS}|list-*|get-*|show-*
        ... read|tail|cat|print-*|validate
        ... what-if|download|exists, bicep build|lint, emulators""",
    "gsutil s3cmd mc azcopy": f"$, {_LOOKS}|cat|du|stat|hash",
    "rclone": "$, ls*|cat|size|check|version|tree|about|listremotes|help, config show",
    "bq": "$, ls|show|head|version|help, query select*|with*",
    "fly": f"$, ... {_LOOKS}|validate|doctor, releases $",
    "heroku dokku": f"""$, {_LOOKS}|local*|*:info|*:report|*:get|*:whoami
        apps|ps|config|releases|addons|domains $""",
    "vercel": f"{_LOOKS}|dev|build|pull, * ls|list|pull|inspect",
})  # fmt: skip

# A script or task with one of these words in its name only looks at a release, or prepares one.
HARMLESS_IN_NAMES = names("""
    test tests spec check checks lint validate verify dry dryrun plan diff notes changelog local status help
""")
