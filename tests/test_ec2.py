"""The CloudFormation template, as far as it can be checked without AWS.

Scripts run in a temporary folder, with stand-ins for every program that would leave the machine.
"""

import base64
import hashlib
import io
import os
import re
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

import pytest
import redis
from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor

ROOT = Path(__file__).parents[1]
SOURCE = (ROOT / "resources/ec2.yaml").read_text("utf-8")
MACHINES = ["Redis", "Nimbus", "Supervisors"]
PASSWORD = "aPassword4Tests"

runs_debian_scripts = pytest.mark.skipif(sys.platform != "linux", reason="needs GNU tools")


class Intrinsics(SafeConstructor):
    """Reads `!Ref x` as `{"Ref": x}`, and `!Sub x` as `{"Fn::Sub": x}`."""

    def intrinsic(self, name, node):
        value = getattr(self, f"construct_{node.id}")(node)
        return {name if name == "Ref" else f"Fn::{name}": value}


Intrinsics.add_multi_constructor("!", Intrinsics.intrinsic)


def parse(text):
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = Intrinsics
    return yaml.load(text)


TEMPLATE = parse(SOURCE)
PARAMETERS, RESOURCES = TEMPLATE["Parameters"], TEMPLATE["Resources"]


def of_type(kind):
    return {name: each["Properties"] for name, each in RESOURCES.items() if each["Type"] == kind}


def launch_settings(machine):
    own = RESOURCES[machine]["Properties"]
    template = RESOURCES[own["LaunchTemplate"]["LaunchTemplateId"]["Ref"]]
    return template["Properties"]["LaunchTemplateData"] | own


def evaluate(node, values):
    """Evaluate user data. A reference with no value and no default stands for itself."""
    match node:
        case {"Fn::Base64": inner}:
            return base64.b64encode(evaluate(inner, values).encode()).decode()
        case {"Fn::FindInMap": [name, key, field]}:
            return TEMPLATE["Mappings"][name][key][field]
        case {"Fn::Sub": [text, variables]}:
            known = {
                name: each["Default"] for name, each in PARAMETERS.items() if "Default" in each
            }
            known |= values | {name: evaluate(each, values) for name, each in variables.items()}
            text = re.sub(r"\$\{([^!}]+)\}", lambda found: known.get(found[1], found[1]), text)
            return text.replace("${!", "${")
    raise ValueError(f"cannot evaluate {node}")


def user_data(machine, **values):
    return base64.b64decode(evaluate(launch_settings(machine)["UserData"], values)).decode()


def files(machine, **values):
    return {
        each["path"]: base64.b64decode(each["content"]).decode()
        if each.get("encoding") == "b64"
        else each["content"]
        for each in parse(user_data(machine, **values))["write_files"]
    }


class Machine:
    """A machine's files under a folder, with the paths in them moved there too."""

    def __init__(self, root, name, **values):
        self.root = root
        for path, text in files(name, **values).items():
            self.write(path, re.sub(r"/(etc|run|opt|var/lib|usr/local)/", rf"{root}\g<0>", text))
        for folder in ["run/lupa", "var/lib/redis"]:
            (root / folder).mkdir(parents=True)
        for program in ["aws", "cloud-init", "curl"]:
            self.stand_in(program, "exit 1")
        for program in ["chown", "useradd"]:
            self.stand_in(program, "exit 0")

    def write(self, path, text):
        file = self.root / path.lstrip("/")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        file.chmod(0o755)

    def stand_in(self, program, body):
        self.write(f"/usr/local/sbin/{program}", f"#!/bin/bash\n{body}\n")

    def run(self, script):
        folder = self.root / "usr/local/sbin"
        environment = {"PATH": f"{folder}:{os.defpath}"}
        return subprocess.run(
            [folder / script], env=environment, capture_output=True, text=True, timeout=30
        )


def test_these_are_the_only_ways_in():
    rules = list(of_type("AWS::EC2::SecurityGroupIngress").values())
    for name, group in of_type("AWS::EC2::SecurityGroup").items():
        rules += [rule | {"GroupId": {"Ref": name}} for rule in group["SecurityGroupIngress"]]
    found = set()
    for rule in rules:
        assert rule["IpProtocol"] == "tcp"
        (source,) = rule.keys() - {"GroupId", "IpProtocol", "FromPort", "ToPort"}
        found.add((rule[source]["Ref"], rule["GroupId"]["Ref"], rule["FromPort"], rule["ToPort"]))
    assert found == {
        ("SshCidr", "NimbusGroup", 22, 22),
        ("NimbusGroup", "SupervisorGroup", 22, 22),
        ("NimbusGroup", "RedisGroup", 22, 22),
        ("NimbusGroup", "SupervisorGroup", 6628, 6628),
        ("SupervisorGroup", "NimbusGroup", 2181, 2181),
        ("SupervisorGroup", "NimbusGroup", 6627, 6627),
        ("SupervisorGroup", "SupervisorGroup", 6700, 6703),
        ("SupervisorGroup", "RedisGroup", 6379, 6379),
        ("FrontEndSecurityGroup", "RedisGroup", 6379, 6379),
    }


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("SshCidr", "203.0.113.7/32", "0.0.0.0/0"),
        ("SshCidr", "203.0.113.0/24", "128.0.0.0/1"),
        ("LupaSource", f"git+https://a.example/l.git@{'a' * 40}", "git+https://a.example/l@main"),
        ("LupaSource", f"https://a.example/l.whl#sha256={'a' * 64}", "https://a.example/l.whl"),
        ("LupaSource", f"git+https://a.example@{'a' * 40}", f"git+https://u:p@a.test@{'a' * 40}"),
    ],
)
def test_required_parameters_refuse_unsafe_values(name, good, bad):
    assert "Default" not in PARAMETERS[name]
    assert re.fullmatch(PARAMETERS[name]["AllowedPattern"], good)
    assert not re.fullmatch(PARAMETERS[name]["AllowedPattern"], bad)


def test_every_machine_is_checked_here():
    kinds = ["AWS::EC2::Instance", "AWS::AutoScaling::AutoScalingGroup"]
    assert {name for kind in kinds for name in of_type(kind)} == set(MACHINES)


@pytest.mark.parametrize("machine", MACHINES)
def test_a_machine_has_its_own_group_imdsv2_and_an_encrypted_disk(machine):
    settings = launch_settings(machine)
    group = {"Redis": "RedisGroup", "Nimbus": "NimbusGroup", "Supervisors": "SupervisorGroup"}
    assert settings["SecurityGroupIds"] == [{"Ref": group[machine]}]
    assert settings["MetadataOptions"]["HttpTokens"] == "required"
    assert [each["Ebs"]["Encrypted"] for each in settings["BlockDeviceMappings"]] == [True]


@pytest.mark.parametrize("machine", MACHINES)
def test_a_machine_may_only_report_and_read_the_password_if_it_needs_it(machine):
    profile = launch_settings(machine)["IamInstanceProfile"]["Arn"]["Fn::GetAtt"].split(".")[0]
    role = RESOURCES[RESOURCES[profile]["Properties"]["Roles"][0]["Ref"]]["Properties"]
    assert "ManagedPolicyArns" not in role
    allowed = {
        (each["Action"], each["Resource"]["Ref"])
        for policy in role["Policies"]
        for each in policy["PolicyDocument"]["Statement"]
    }
    needed = {("cloudformation:SignalResource", "AWS::StackId")}
    if machine != "Nimbus":
        needed.add(("secretsmanager:GetSecretValue", "RedisPassword"))
    assert allowed == needed


def test_the_store_s_volume_is_encrypted_and_outlives_the_stack():
    (attached,) = launch_settings("Redis")["Volumes"]
    volume = RESOURCES[attached["VolumeId"]["Ref"]]
    assert volume["Properties"]["Encrypted"] is True
    assert volume["DeletionPolicy"] in ("Retain", "RetainExceptOnCreate")
    assert volume["UpdateReplacePolicy"] == "Retain"


def test_the_password_is_generated_and_the_template_never_reads_it():
    generated = RESOURCES["RedisPassword"]["Properties"]["GenerateSecretString"]
    assert generated["PasswordLength"] >= 32
    assert generated["ExcludePunctuation"] is True
    # A dynamic reference is the one way for its value to reach user data or an output.
    assert "{{resolve:" not in SOURCE


def test_adding_a_supervisor_changes_no_machine_that_exists():
    users = {name for name, each in RESOURCES.items() if "SupervisorCount" in str(each)}
    assert users == {"Supervisors"}
    assert launch_settings("Supervisors")["DesiredCapacity"] == {"Ref": "SupervisorCount"}
    # Parameters of these types are looked up again in every update.
    assert not [name for name, each in PARAMETERS.items() if "SSM" in each["Type"]]


@pytest.mark.parametrize("machine", MACHINES)
def test_user_data_parses_and_its_scripts_are_valid(machine):
    text = user_data(machine)
    assert text.startswith("#cloud-config\n")
    assert len(text.encode()) < 15_000  # EC2 takes 16 kB, and real references are longer.
    scripts = {path: text for path, text in files(machine).items() if "/sbin/" in path}
    assert parse(text)["runcmd"][-1] == ["/usr/local/sbin/lupa-setup"]
    assert "/usr/local/sbin/lupa-setup" in scripts
    for path, script in scripts.items():
        assert script.startswith("#!/bin/bash\n"), path
        assert re.findall(r"^ *set .*", script, re.MULTILINE) == ["set -euo pipefail"], path
        subprocess.run(["bash", "-n"], input=script, text=True, check=True)


@pytest.mark.parametrize(
    ("machine", "unit"),
    [("Nimbus", "zookeeper"), ("Nimbus", "storm@"), ("Supervisors", "storm@")],
)
def test_services_do_not_run_as_root(machine, unit):
    text = files(machine)[f"/etc/systemd/system/{unit}.service"]
    assert re.findall(r"^User=(.*)", text, re.MULTILINE) == [unit.removesuffix("@")]


@runs_debian_scripts
@pytest.mark.parametrize("name", MACHINES)
@pytest.mark.parametrize(("status", "signal"), [(0, "SUCCESS"), (1, "FAILURE")])
def test_the_stack_waits_to_hear_how_cloud_init_ended(tmp_path, name, status, signal):
    assert "ResourceSignal" in RESOURCES[name]["CreationPolicy"]
    assert parse(user_data(name))["runcmd"][0][-1] == "/usr/local/sbin/lupa-report"
    machine = Machine(tmp_path, name)
    machine.stand_in("cloud-init", f'[ "$1" = status ] && exit {status}; echo i-1')
    machine.stand_in("aws", 'echo "$@"')
    sent = machine.run("lupa-report").stdout
    assert f"--logical-resource-id {name} --unique-id i-1 --status {signal}" in sent


@runs_debian_scripts
@pytest.mark.parametrize("intact", [True, False])
def test_storm_is_installed_only_if_its_digest_is_right(tmp_path, intact):
    download = tmp_path / "download"
    with tarfile.open(download, "w:gz") as archive:
        archive.addfile(tarfile.TarInfo("apache-storm/conf/storm.yaml"), io.BytesIO())
    digest = hashlib.sha256(download.read_bytes() if intact else b"").hexdigest()
    values = {"StormSha256": digest, "Nimbus.PrivateIp": "192.0.2.1"}
    machine = Machine(tmp_path, "Supervisors", **values)
    machine.stand_in("curl", f'until [ "$1" = --output ]; do shift; done; cp {download} "$2"')
    machine.stand_in("hostname", "echo '192.0.2.2 '")

    assert (machine.run("lupa-install-storm").returncode == 0) == intact
    assert (tmp_path / "opt/storm").exists() == intact
    if intact:
        config = parse((tmp_path / "opt/storm/conf/storm.yaml").read_text())
        assert config["nimbus.seeds"] == config["storm.zookeeper.servers"] == ["192.0.2.1"]
        assert config["storm.local.hostname"] == "192.0.2.2"
        opened = RESOURCES["WorkersToWorkers"]["Properties"]
        assert config["supervisor.slots.ports"] == [
            *range(opened["FromPort"], opened["ToPort"] + 1)
        ]


def prepared(root, name, **values):
    machine = Machine(root, name, **values)
    machine.stand_in("aws", f"echo {PASSWORD}")
    result = machine.run("lupa-prepare")
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    return machine


@runs_debian_scripts
def test_the_supervisor_s_environment_has_what_components_need(tmp_path):
    prepared(tmp_path, "Supervisors", **{"Redis.PrivateIp": "192.0.2.3"})
    unit = files("Supervisors")["/etc/systemd/system/storm@supervisor.service.d/lupa.conf"]
    written = tmp_path / re.search(r"^EnvironmentFile=/(.*)", unit, re.MULTILINE)[1]
    assert written.read_text() == f"LUPA_REDIS=redis://:{PASSWORD}@192.0.2.3:6379\n"
    assert "Environment=PATH=/opt/lupa/venv/bin:" in unit
    writable = re.search(r"^CacheDirectory=(.*)", unit, re.MULTILINE)[1]
    assert f"Environment=NUMBA_CACHE_DIR=/var/cache/{writable}\n" in unit


@runs_debian_scripts
def test_redis_starts_on_its_config_and_asks_for_the_password(tmp_path, redis_url):
    with redis.from_url(redis_url) as private:
        program = private.info("server")["executable"]
    prepared(tmp_path, "Redis")
    assert PASSWORD not in (tmp_path / "run/lupa/redis.conf").read_text()
    with tempfile.TemporaryDirectory() as short:
        socket = f"{short}/socket"
        line = [program, tmp_path / "etc/lupa/redis.conf", "--port", "0", "--unixsocket", socket]
        server = subprocess.Popen(line)
        try:
            while not Path(socket).exists():
                assert server.poll() is None
                time.sleep(0.02)
            with pytest.raises(redis.AuthenticationError):
                redis.Redis(unix_socket_path=socket, retry=None).ping()
            with redis.Redis(unix_socket_path=socket, password=PASSWORD) as client:
                config = client.config_get("appendonly", "maxmemory*", "dir")
        finally:
            server.kill()
            server.wait()
    assert config["appendonly"] == "yes"
    assert config["maxmemory-policy"] == "noeviction"
    assert int(config["maxmemory"]) > 0
    assert config["dir"].endswith("/var/lib/redis")


def test_every_parameter_and_output_is_documented():
    page = (ROOT / "docs/ec2.md").read_text("utf-8")
    assert not [name for name in [*PARAMETERS, *TEMPLATE["Outputs"]] if f"`{name}`" not in page]
