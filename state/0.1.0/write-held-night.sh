#!/bin/sh
# Run with release 0.1.0, this wrote held-night.tar.gz. It needs an empty /srv, as a sandbox can give. In the
# archive the process ledger was emptied, and the install path in bin/surrogate was changed to /opt/surrogate.
set -eu
export HOME=/srv/user SURROGATE_HOME=/srv/home
mkdir /srv/user /srv/shop
git config --global user.name Test
git config --global user.email test@example.invalid
cd /srv/shop
git init -q -b main --template=
echo '# shop' > README.md
git add -A
git commit -qm Start
cat > /srv/mandate.yaml <<'END'
judge: none
grants:
  - {point: naming, answer: short}
tasks:
  - id: names
    project: /srv/shop
    goal: Name the export
    agent: {command: [sh, -ec, 'surrogate ask --point naming --question "Which name?" --option short --option long > name']}
    done_when: test -s name
  - id: badge
    project: /srv/shop
    goal: Colour the badge
    env: {BADGE_TOKEN: made-up-4471-token}
    agent: {command: [sh, -ec, 'test -f draft || echo "${#BADGE_TOKEN}" > draft; surrogate ask --question "Which colour is the badge?" --option red --option blue > colour']}
    done_when: [grep -q blue colour, 'test "${#BADGE_TOKEN}" = "$(cat draft)"']
  - id: page
    project: /srv/shop
    goal: Show the badge
    depends_on: [badge]
    agent: {command: [sh, -ec, 'cp colour page']}
    done_when: grep -q blue page
END
surrogate init --accept starters
surrogate run /srv/mandate.yaml
surrogate add "Tidy the README"
