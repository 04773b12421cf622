"""Which environment variables reach a child process."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

# Set on every child, and inherited by its own, so that they can be found again.
MARK = "SURROGATE_LAUNCH"
# Holds a wrapper's environment in our own memory, in place of a file.
WRAPPED = "SURROGATE_WRAPPED_"

# These name files or folders, which a sandbox has to show.
_LOCATIONS = """
    SSL_CERT_FILE SSL_CERT_DIR REQUESTS_CA_BUNDLE CURL_CA_BUNDLE NODE_EXTRA_CA_CERTS GIT_SSL_CAINFO PIP_CERT
    CARGO_HTTP_CAINFO NPM_CONFIG_CAFILE VIRTUAL_ENV CONDA_PREFIX PYENV_ROOT RBENV_ROOT NVM_DIR VOLTA_HOME
    ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR RUSTUP_HOME GOROOT JAVA_HOME DOTNET_ROOT ANDROID_HOME SDKROOT
    DEVELOPER_DIR PLAYWRIGHT_BROWSERS_PATH
"""
_SETTINGS = """
    PATH HOME USER LOGNAME SHELL TMPDIR TZ LANG LANGUAGE HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY
    PYENV_VERSION RBENV_VERSION RUSTUP_TOOLCHAIN GOFLAGS GOTOOLCHAIN GOPRIVATE GONOSUMDB GOSUMDB CC CXX CFLAGS
    CXXFLAGS CPPFLAGS LDFLAGS PKG_CONFIG_PATH LD_LIBRARY_PATH PYTHONUTF8 PIP_TRUSTED_HOST UV_NATIVE_TLS
    UV_INSECURE_HOST GIT_CONFIG_NOSYSTEM
"""
_INDEXES = """
    PIP_INDEX_URL PIP_EXTRA_INDEX_URL UV_INDEX UV_INDEX_URL UV_DEFAULT_INDEX UV_EXTRA_INDEX_URL GOPROXY
    NPM_CONFIG_REGISTRY YARN_REGISTRY YARN_NPM_REGISTRY_SERVER COREPACK_NPM_REGISTRY RUSTUP_DIST_SERVER
"""
LOCATIONS = frozenset(_LOCATIONS.split())
_ALWAYS = LOCATIONS | frozenset(_SETTINGS.split())
_UNLESS_SECRET = frozenset(_INDEXES.split())
LOGIN_IN_URL = re.compile(r"://[^/\s]*@")

NO_TERMINAL = {
    "TERM": "dumb",
    "EDITOR": "false",
    "VISUAL": "false",
    # Git then keeps the message that it proposes, so a merge or a rebase goes on.
    "GIT_EDITOR": "true",
    "PAGER": "cat",
    "GIT_PAGER": "cat",
    "GIT_TERMINAL_PROMPT": "0",
    "GCM_INTERACTIVE": "never",
    "SSH_ASKPASS_REQUIRE": "never",
    "PIP_NO_INPUT": "1",
    "DEBIAN_FRONTEND": "noninteractive",
}

_CACHES = {
    "XDG_CACHE_HOME": "xdg",
    "PIP_CACHE_DIR": "pip",
    "UV_CACHE_DIR": "uv",
    "POETRY_CACHE_DIR": "poetry",
    "PRE_COMMIT_HOME": "pre-commit",
    "CONDA_PKGS_DIRS": "conda",
    "npm_config_cache": "npm",
    "npm_config_store_dir": "pnpm",
    "pnpm_config_store_dir": "pnpm",
    "YARN_CACHE_FOLDER": "yarn",
    "YARN_GLOBAL_FOLDER": "yarn-berry",
    "COREPACK_HOME": "corepack",
    "BUN_INSTALL_CACHE_DIR": "bun",
    "DENO_DIR": "deno",
    "CARGO_HOME": "cargo",
    "GOPATH": "go",
    "GOCACHE": "go-build",
    "GRADLE_USER_HOME": "gradle",
    "NUGET_PACKAGES": "nuget",
    "COMPOSER_CACHE_DIR": "composer",
}


def allowed(also: Iterable[str] = ()) -> dict[str, str]:
    named = set(also)
    return {name: value for name, value in os.environ.items() if name in named or _harmless(name, value)}


def inherited() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith(WRAPPED)}


def cache_settings(caches: Path) -> dict[str, str]:
    return {name: str(caches / folder) for name, folder in _CACHES.items()}


def _harmless(name: str, value: str) -> bool:
    if name.upper() in _UNLESS_SECRET:
        return not LOGIN_IN_URL.search(value)
    return name.upper() in _ALWAYS or name.startswith("LC_")
