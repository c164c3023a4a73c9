"""A job's signature: an HMAC of its code's hash, the fields in `SIGNED`, and its inputs.

Writing to the database, or handing over an export, must never be enough to run code or to steer a
command. So stored code is unpacked only once its job's signature holds under this process's key.
Pieces and checkpoints are not signed, and a worker's own plug-ins run without a signature.
"""

import hmac
import json
from dataclasses import replace

from ...errors import UntrustedError
from ...plugins.code.code import hash_of
from ...plugins.code.key import Key
from ..planning.plans import Plan

SIGNED = (
    *("problem", "tree", "params", "find", "strategy", "limit", "keep", "seed", "seeds"),
    *("option_file", "code", "code_hash", "earlier_code", "source"),
)
"""The signed fields of `Spec`. Stored jobs hold signatures, so a further field needs a new
VERSION."""
VERSION = 1


def signed(plan: Plan, key: Key) -> Plan:
    """Sign a plan. Call it only for what this process's user has given, or what has been
    verified."""
    spec = replace(plan.spec, key_id=key.id, signature=key.sign(_message(plan)))
    return plan._replace(spec=spec)


def unsigned(plan: Plan, fingerprint: str) -> Plan:
    """Take a plan's code away, so that only a worker which has that code itself will run it."""
    return plan._replace(spec=replace(plan.spec.without_stored_code(), code=fingerprint), code=None)


def require_signed(plan: Plan, key: Key, job_id: int) -> None:
    """Refuse a stored job whose signature does not hold under this key."""
    way_on = f"`vuelta resume {job_id} --trust` shows it, and signs it with yours"
    if plan.spec.key_id != key.id:
        raise UntrustedError(f"the code of job {job_id} is signed with another key: {way_on}")
    if not hmac.compare_digest(ascii(plan.spec.signature), ascii(key.sign(_message(plan)))):
        raise UntrustedError(
            f"job {job_id} has been changed since it was signed, so its code is not run: {way_on}"
        )


def _message(plan: Plan) -> bytes:
    fields = [getattr(plan.spec, name) for name in SIGNED]
    instances = [each.data for each in plan.instances]
    files = sorted(hash_of(each.data) for each in plan.files)
    return json.dumps([VERSION, fields, instances, files]).encode()
