# shellcheck shell=bash
# The formatters and linters, and the files that each one reads. Source setup.sh first.

missing_for_lint() {
  has git || echo git
  has clang-format || echo clang-format
  has clang-tidy || echo clang-tidy
  has luacheck || echo lua-check
  has shellcheck || echo shellcheck
  has_venv || echo python3 python3-venv
}

# The versions are fixed, since a formatter's next one may lay code out differently.
provide_linters() {
  local ruff=0.17.8 server=3.17.1
  install_missing missing_for_lint
  PATH=${root:?}/.cache/bin:$root/.cache/lua-language-server/bin:$PATH
  if [[ $(ruff --version 2>/dev/null) != "ruff $ruff" ]]; then
    pip_install ruff "ruff==$ruff"
    install -D "$root/.cache/ruff/bin/ruff" "$root/.cache/bin/ruff" # without that folder's Python
  fi
  if ! lua-language-server --version 2>/dev/null | grep -F "$server" >/dev/null; then
    has micromamba || die "install lua-language-server $server, or micromamba, which can fetch it"
    say "installing lua-language-server into .cache/lua-language-server"
    micromamba create -qy -p "$root/.cache/lua-language-server" -c conda-forge \
      "lua-language-server=$server" >&2
  fi
  hash -r
}

project_files() { git ls-files --cached --others --exclude-standard -- "$@"; }

# Scripts have no extension, so their first line tells.
scripts_for() { git grep --untracked -lE "^#!/usr/bin/env $1" -- scripts .ci bench spec/fuzz; }

c_files() { project_files '*.c' '*.h' '*.cu' '*.cuh'; }

lua_files() { project_files '*.lua' '*.rockspec' .busted .luacheckrc && scripts_for lua; }

shell_files() { project_files '*.sh' && scripts_for bash; }

# Runs a command on the files that a function lists: `on lua_files luacheck`.
on() { "$1" | sort -u | xargs -d '\n' "${@:2}"; }
