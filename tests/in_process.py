"""Reaching users' code from a test, although the product keeps it in other processes."""

import sys
from pathlib import Path
from unittest.mock import patch

from vuelta.service.catalogue import loading, lookup, registry
from vuelta.service.jobs.planning.plans import plan_for
from vuelta.service.plugins.code import carrying, programs
from vuelta.service.submission import planning


def forget_users_code():
    """Let this process import another version, for which a real one would retire."""
    if loaded := loading.loaded:
        files = set(map(str, loaded.taken))
        for name, module in list(sys.modules.items()):
            if getattr(module, "__dict__", {}).get("__file__") in files:
                del sys.modules[name]
        folder = loaded.location.folder or str(Path(loaded.location.file or "").parent)
        sys.path[:] = [each for each in sys.path if each != folder]
    sys.meta_path[:] = [each for each in sys.meta_path if type(each) is not loading._StoredModules]
    loading.loaded, carrying.is_too_late, programs.carried = None, False, None
    carrying.named.clear()


def found_here(name):
    if name in registry.BUILT_IN:
        return registry.Found(registry.built_in(name))
    forget_users_code()
    with patch.object(sys, "dont_write_bytecode", False):
        loading.load(lookup.look_up(name).process.location)
    return registry.plugin(name)


def plan(name, options):
    return plan_for(found_here(name), options)


def before_planning(monkeypatch, change):
    """Have each submission first call `change(found)`, in the process that plans it."""
    plan_new = planning.plan_new

    def changed(found, *arguments, **named):
        change(found)
        return plan_new(found, *arguments, **named)

    monkeypatch.setattr(planning, "plan_new", changed)
    # These have their own processes, so that no other test gets one that has been changed.
    monkeypatch.setattr(lookup, "_imports", {})
