AWSTemplateFormatVersion: "2010-09-09"
Description: Lupa on Apache Storm, with ZooKeeper and Nimbus, supervisors and Redis. See docs/ec2.md.

# Parameters that reach a shell have patterns that admit no quote or space.
Parameters:
  SshCidr:
    Type: String
    Description: The addresses that may reach Nimbus by SSH, such as 203.0.113.7/32.
    AllowedPattern: '^(\d{1,3}\.){3}\d{1,3}/(1[6-9]|2\d|3[0-2])$'
    ConstraintDescription: must be an IPv4 range from /16 to /32
  KeyName:
    Type: AWS::EC2::KeyPair::KeyName
    Description: The key pair of the user "admin" on every machine. Fixed once the stack exists.
  # Not a lookup of the latest image, which would replace Redis's machine in an unrelated update.
  ImageId:
    Type: AWS::EC2::Image::Id
    Description: >-
      Debian 12, from the SSM parameter /aws/service/debian/release/12/latest/amd64.
      Fixed once the stack exists.
  LupaSource:
    Type: String
    Description: >-
      Where the supervisors get Lupa, as git+https://HOST/PATH@COMMIT or
      https://HOST/PATH.whl#sha256=DIGEST.
    AllowedPattern: '^(git\+https://[\w.:/~%+-]+@[0-9a-f]{40}|https://[\w.:/~%+-]+\.whl#sha256=[0-9a-f]{64})$'
    ConstraintDescription: must name a full commit or a wheel's SHA-256, and hold no credentials
  StormVersion:
    Type: String
    Description: The release of Apache Storm. Change it together with StormSha256.
    Default: 2.8.3
    AllowedPattern: '^2\.8\.\d+$'
  StormSha256:
    Type: String
    Description: The SHA-256 of that release's apache-storm-VERSION.tar.gz.
    Default: 5bb6bfe2f2601a1880c64d25fb58d8fb7f0ca73f1638ba1d8655ba97a9d01c47
    AllowedPattern: '^[0-9a-f]{64}$'
  SupervisorCount:
    Type: Number
    Description: The number of supervisors.
    Default: 2
    MinValue: 1
  SupervisorType:
    Type: String
    Description: The instance type of each supervisor.
    Default: m6i.large
  NimbusType:
    Type: String
    Description: The instance type for ZooKeeper and Nimbus.
    Default: t3.medium
  RedisType:
    Type: String
    Description: The instance type for Redis. It must be a Nitro type, whose volumes are NVMe devices.
    Default: r6i.large
  RedisVolumeSize:
    Type: Number
    Description: The size of Redis's volume in GiB.
    Default: 50
    MinValue: 8
  RedisSnapshot:
    Type: String
    Description: Optional. A snapshot of another stack's volume to start from. Fixed once the stack exists.
    Default: ""
    AllowedPattern: '^(snap-[0-9a-f]+)?$'
  FrontEndSecurityGroup:
    Type: String
    Description: Optional. A security group, in this stack's VPC or a peered one, that may reach Redis.
    Default: ""
    AllowedPattern: '^(sg-[0-9a-f]+)?$'
  VpcCidr:
    Type: String
    Description: The addresses of the VPC and its one subnet. Fixed once the stack exists.
    Default: 10.42.0.0/24
    AllowedPattern: '^(10\.\d{1,3}|172\.(1[6-9]|2\d|3[01])|192\.168)(\.\d{1,3}){2}/(1[6-9]|2[0-6])$'
    ConstraintDescription: must be a private IPv4 range from /16 to /26

Conditions:
  HasFrontEnds: !Not [!Equals [!Ref FrontEndSecurityGroup, ""]]
  HasSnapshot: !Not [!Equals [!Ref RedisSnapshot, ""]]

# Files that several machines need. Each reads its settings from /etc/lupa/stack.env.
Mappings:
  Files:
    Report:
      Text: |
        #!/bin/bash
        # Tells CloudFormation how cloud-init ended. No report fails the stack too, by timeout.
        set -euo pipefail
        source /etc/lupa/stack.env
        status=FAILURE
        if cloud-init status --wait; then status=SUCCESS; fi
        aws cloudformation signal-resource --region "$REGION" --stack-name "$STACK" \
            --logical-resource-id "$RESOURCE" --unique-id "$(cloud-init query instance_id)" \
            --status "$status"
    Password:
      Text: |
        #!/bin/bash
        # Prints Redis's password, and waits for as long as Secrets Manager does not give it.
        set -euo pipefail
        source /etc/lupa/stack.env
        until aws secretsmanager get-secret-value --region "$REGION" --secret-id "$SECRET" \
            --query SecretString --output text; do
            sleep 10
        done
    PrepareUnit:
      Text: |
        [Unit]
        Description=Put Redis's credentials in /run/lupa
        Wants=network-online.target
        After=network-online.target

        [Service]
        Type=oneshot
        UMask=0077
        RuntimeDirectory=lupa
        RuntimeDirectoryPreserve=yes
        ExecStart=/usr/local/sbin/lupa-prepare
    InstallStorm:
      Text: |
        #!/bin/bash
        # Installs and configures Storm in /opt/storm, and adds its user.
        set -euo pipefail
        source /etc/lupa/stack.env
        release=apache-storm-$STORM_VERSION
        tarball=$(mktemp)
        trap 'rm -f "$tarball"' EXIT
        # The first site is fast, but has only the current releases.
        for site in https://dlcdn.apache.org https://archive.apache.org/dist; do
            curl --fail --silent --show-error --location --proto '=https' --retry 5 \
                --output "$tarball" "$site/storm/$release/$release.tar.gz" && break
        done
        echo "$STORM_SHA256  $tarball" | sha256sum --check
        mkdir -p /opt/storm
        tar --extract --gzip --file "$tarball" --directory /opt/storm --strip-components 1 \
            --no-same-owner --no-same-permissions
        useradd --system --user-group --home-dir /var/lib/storm --shell /usr/sbin/nologin storm

        read -r address _ < <(hostname --all-ip-addresses)
        cat >/opt/storm/conf/storm.yaml <<END
        storm.zookeeper.servers: ["${NIMBUS:-$address}"]
        nimbus.seeds: ["${NIMBUS:-$address}"]
        storm.local.hostname: "$address"
        storm.local.dir: "/var/lib/storm"
        storm.log.dir: "/var/log/storm"
        storm.metricstore.class: "org.apache.storm.metricstore.NoOpMetricStore"
        supervisor.slots.ports: [6700, 6701, 6702, 6703]
        END
    StormUnit:
      Text: |
        [Unit]
        Description=Apache Storm %i
        Wants=network-online.target
        After=network-online.target zookeeper.service

        [Service]
        User=storm
        StateDirectory=storm
        StateDirectoryMode=0750
        LogsDirectory=storm
        LogsDirectoryMode=0750
        WorkingDirectory=/var/lib/storm
        ExecStart=/opt/storm/bin/storm %i
        Restart=always
        RestartSec=5
        SuccessExitStatus=143
        # A bolt that runs out of memory must not take the other workers with it.
        OOMPolicy=continue
        LimitNOFILE=65536
        NoNewPrivileges=yes
        ProtectSystem=full
        ProtectHome=yes
        PrivateTmp=yes
        # Submitted code has no use for the machine's AWS credentials.
        IPAddressDeny=link-local

        [Install]
        WantedBy=multi-user.target

Resources:
  # The network. Machines have public addresses so that they can download without a NAT gateway.

  Vpc:
    Type: AWS::EC2::VPC
    Properties:
      CidrBlock: !Ref VpcCidr
      EnableDnsSupport: true
      EnableDnsHostnames: true
      Tags: [{Key: Name, Value: !Ref AWS::StackName}]
  Subnet:
    Type: AWS::EC2::Subnet
    Properties:
      VpcId: !Ref Vpc
      CidrBlock: !Ref VpcCidr
      AvailabilityZone: !Select [0, !GetAZs ""]
      MapPublicIpOnLaunch: true
  Gateway:
    Type: AWS::EC2::InternetGateway
  GatewayAttachment:
    Type: AWS::EC2::VPCGatewayAttachment
    Properties:
      VpcId: !Ref Vpc
      InternetGatewayId: !Ref Gateway
  RouteTable:
    Type: AWS::EC2::RouteTable
    Properties:
      VpcId: !Ref Vpc
  RouteOut:
    Type: AWS::EC2::Route
    DependsOn: GatewayAttachment
    Properties:
      RouteTableId: !Ref RouteTable
      DestinationCidrBlock: 0.0.0.0/0
      GatewayId: !Ref Gateway
  SubnetRoutes:
    Type: AWS::EC2::SubnetRouteTableAssociation
    Properties:
      SubnetId: !Ref Subnet
      RouteTableId: !Ref RouteTable

  # Nimbus runs any code that it is sent, and Storm listens on every interface: these groups are
  # all that protects it.

  NimbusGroup:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: ZooKeeper and Nimbus
      VpcId: !Ref Vpc
      SecurityGroupIngress:
        - {IpProtocol: tcp, FromPort: 22, ToPort: 22, CidrIp: !Ref SshCidr}
  SupervisorGroup:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: Storm supervisors
      VpcId: !Ref Vpc
      SecurityGroupIngress:
        - {IpProtocol: tcp, FromPort: 22, ToPort: 22, SourceSecurityGroupId: !Ref NimbusGroup}
        - {IpProtocol: tcp, FromPort: 6628, ToPort: 6628, SourceSecurityGroupId: !Ref NimbusGroup}
  RedisGroup:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: Redis
      VpcId: !Ref Vpc
      SecurityGroupIngress:
        - {IpProtocol: tcp, FromPort: 22, ToPort: 22, SourceSecurityGroupId: !Ref NimbusGroup}
        - {IpProtocol: tcp, FromPort: 6379, ToPort: 6379, SourceSecurityGroupId: !Ref SupervisorGroup}
  SupervisorsToZooKeeper:
    Type: AWS::EC2::SecurityGroupIngress
    Properties:
      GroupId: !Ref NimbusGroup
      IpProtocol: tcp
      FromPort: 2181
      ToPort: 2181
      SourceSecurityGroupId: !Ref SupervisorGroup
  SupervisorsToNimbus:
    Type: AWS::EC2::SecurityGroupIngress
    Properties:
      GroupId: !Ref NimbusGroup
      IpProtocol: tcp
      FromPort: 6627
      ToPort: 6627
      SourceSecurityGroupId: !Ref SupervisorGroup
  WorkersToWorkers:
    Type: AWS::EC2::SecurityGroupIngress
    Properties:
      GroupId: !Ref SupervisorGroup
      IpProtocol: tcp
      FromPort: 6700
      ToPort: 6703
      SourceSecurityGroupId: !Ref SupervisorGroup
  FrontEndsToRedis:
    Type: AWS::EC2::SecurityGroupIngress
    Condition: HasFrontEnds
    Properties:
      GroupId: !Ref RedisGroup
      IpProtocol: tcp
      FromPort: 6379
      ToPort: 6379
      SourceSecurityGroupId: !Ref FrontEndSecurityGroup

  # The password, and who may read it.

  RedisPassword:
    Type: AWS::SecretsManager::Secret
    # The retained volume does not depend on it.
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      Description: !Sub The password of Redis in ${AWS::StackName}
      GenerateSecretString:
        PasswordLength: 48
        # It goes into a URL as it is.
        ExcludePunctuation: true
  NimbusRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: ec2.amazonaws.com}}
      Policies:
        - PolicyName: lupa
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: "cloudformation:SignalResource", Resource: !Ref AWS::StackId}
  NimbusProfile:
    Type: AWS::IAM::InstanceProfile
    Properties:
      Roles: [!Ref NimbusRole]
  StoreRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: ec2.amazonaws.com}}
      Policies:
        - PolicyName: lupa
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: "cloudformation:SignalResource", Resource: !Ref AWS::StackId}
              - {Effect: Allow, Action: "secretsmanager:GetSecretValue", Resource: !Ref RedisPassword}
  StoreProfile:
    Type: AWS::IAM::InstanceProfile
    Properties:
      Roles: [!Ref StoreRole]

  # In each machine's runcmd, lupa-setup comes last: only the last command's status counts.

  # Redis. Its user data is on the instance, where a change restarts the machine. In the launch
  # template a change would replace it, which fails while the volume is attached.

  RedisVolume:
    Type: AWS::EC2::Volume
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      AvailabilityZone: !GetAtt Subnet.AvailabilityZone
      VolumeType: gp3
      Size: !Ref RedisVolumeSize
      Encrypted: true
      SnapshotId: !If [HasSnapshot, !Ref RedisSnapshot, !Ref AWS::NoValue]
      Tags: [{Key: Name, Value: !Sub "${AWS::StackName}-redis"}]
  RedisTemplate:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData:
        ImageId: !Ref ImageId
        KeyName: !Ref KeyName
        IamInstanceProfile: {Arn: !GetAtt StoreProfile.Arn}
        SecurityGroupIds: [!Ref RedisGroup]
        MetadataOptions: {HttpTokens: required, HttpPutResponseHopLimit: 1}
        BlockDeviceMappings:
          - {DeviceName: /dev/xvda, Ebs: {VolumeType: gp3, VolumeSize: 10, Encrypted: true}}
  Redis:
    Type: AWS::EC2::Instance
    DependsOn: [RouteOut, SubnetRoutes]
    CreationPolicy:
      ResourceSignal: {Timeout: PT20M}
    Properties:
      LaunchTemplate:
        LaunchTemplateId: !Ref RedisTemplate
        Version: !GetAtt RedisTemplate.LatestVersionNumber
      InstanceType: !Ref RedisType
      SubnetId: !Ref Subnet
      Volumes: [{Device: /dev/sdf, VolumeId: !Ref RedisVolume}]
      Tags: [{Key: Name, Value: !Sub "${AWS::StackName}-redis"}]
      UserData:
        Fn::Base64: !Sub
          - |
            #cloud-config
            package_update: true
            packages: [awscli, redis-server]
            write_files:
              - path: /etc/lupa/stack.env
                content: |
                  REGION='${AWS::Region}'
                  STACK='${AWS::StackId}'
                  RESOURCE=Redis
                  SECRET='${RedisPassword}'
                  VOLUME='${RedisVolume}'
              - {path: /usr/local/sbin/lupa-report, permissions: "0755", encoding: b64, content: "${Report}"}
              - {path: /usr/local/sbin/lupa-password, permissions: "0700", encoding: b64, content: "${Password}"}
              - {path: /etc/systemd/system/lupa-prepare.service, encoding: b64, content: "${PrepareUnit}"}
              - path: /etc/lupa/redis.conf
                content: |
                  bind 0.0.0.0
                  port 6379
                  dir /var/lib/redis
                  appendonly yes
                  appendfsync always
                  save ""
                  maxmemory-policy noeviction
                  include /run/lupa/redis.conf
              - path: /etc/lupa/redis-override.conf
                content: |
                  [Unit]
                  Requires=lupa-prepare.service
                  After=lupa-prepare.service
                  RequiresMountsFor=/var/lib/redis

                  [Service]
                  ExecStart=
                  ExecStart=/usr/bin/redis-server /etc/lupa/redis.conf --supervised systemd
                  # Redis is ready only once it has loaded the whole store.
                  TimeoutStartSec=infinity
              - path: /etc/sysctl.d/60-redis.conf
                content: |
                  vm.overcommit_memory = 1
              - path: /usr/local/sbin/lupa-prepare
                permissions: "0700"
                content: |
                  #!/bin/bash
                  # Gives Redis the password's digest, and leaves memory for the fork that rewrites its file.
                  set -euo pipefail
                  digest=$(lupa-password | tr -d '\n' | sha256sum | cut -d ' ' -f 1)
                  kilobytes=$(awk '/^MemTotal:/ {print $2}' /proc/meminfo)
                  printf 'user default on #%s ~* &* +@all\nmaxmemory %skb\n' \
                      "$digest" $((kilobytes * 7 / 10)) >/run/lupa/redis.conf
                  chown redis /run/lupa/redis.conf
              - path: /usr/local/sbin/lupa-setup
                permissions: "0755"
                content: |
                  #!/bin/bash
                  set -euo pipefail
                  source /etc/lupa/stack.env
                  # The package has started Redis on loopback, with its own settings.
                  systemctl stop redis-server

                  device=/dev/disk/by-id/nvme-Amazon_Elastic_Block_Store_$(tr -d - <<<"$VOLUME")
                  for _ in {1..120}; do [ -e "$device" ] || sleep 5; done
                  # Status 2 means that blkid found nothing. A volume made from a snapshot keeps its data.
                  probe=0
                  blkid --probe "$device" || probe=$?
                  if [ "$probe" -eq 2 ]; then mkfs.ext4 -q "$device"; fi
                  echo "$device /var/lib/redis ext4 noatime,nofail,x-systemd.growfs 0 2" >>/etc/fstab
                  install -D -m 0644 /etc/lupa/redis-override.conf \
                      /etc/systemd/system/redis-server.service.d/lupa.conf
                  systemctl daemon-reload
                  systemctl start var-lib-redis.mount
                  chown -R redis:redis /var/lib/redis
                  chmod 0750 /var/lib/redis

                  sysctl --load /etc/sysctl.d/60-redis.conf
                  systemctl enable --now redis-server
                  [[ $(redis-cli ping 2>&1) == *NOAUTH* ]]
            runcmd:
              - [systemd-run, --no-block, --unit, lupa-report, /usr/local/sbin/lupa-report]
              - [/usr/local/sbin/lupa-setup]
          - Report: {"Fn::Base64": !FindInMap [Files, Report, Text]}
            Password: {"Fn::Base64": !FindInMap [Files, Password, Text]}
            PrepareUnit: {"Fn::Base64": !FindInMap [Files, PrepareUnit, Text]}

  # ZooKeeper and Nimbus. They hold nothing that submitting again does not restore.

  NimbusTemplate:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData:
        ImageId: !Ref ImageId
        KeyName: !Ref KeyName
        IamInstanceProfile: {Arn: !GetAtt NimbusProfile.Arn}
        SecurityGroupIds: [!Ref NimbusGroup]
        MetadataOptions: {HttpTokens: required, HttpPutResponseHopLimit: 1}
        BlockDeviceMappings:
          - {DeviceName: /dev/xvda, Ebs: {VolumeType: gp3, VolumeSize: 20, Encrypted: true}}
        UserData:
          Fn::Base64: !Sub
            - |
              #cloud-config
              package_update: true
              packages: [awscli, curl, openjdk-17-jre-headless, procps, python3]
              write_files:
                - path: /etc/lupa/stack.env
                  content: |
                    REGION='${AWS::Region}'
                    STACK='${AWS::StackId}'
                    RESOURCE=Nimbus
                    STORM_VERSION='${StormVersion}'
                    STORM_SHA256='${StormSha256}'
                - {path: /usr/local/sbin/lupa-report, permissions: "0755", encoding: b64, content: "${Report}"}
                - {path: /usr/local/sbin/lupa-install-storm, permissions: "0755", encoding: b64, content: "${InstallStorm}"}
                - {path: /etc/systemd/system/storm@.service, encoding: b64, content: "${StormUnit}"}
                - path: /etc/lupa/zoo.cfg
                  content: |
                    tickTime=2000
                    dataDir=/var/lib/zookeeper
                    clientPort=2181
                    admin.enableServer=false
                    autopurge.purgeInterval=1
                    autopurge.snapRetainCount=3
                - path: /etc/systemd/system/zookeeper.service
                  content: |
                    [Unit]
                    Description=ZooKeeper, from Storm's own libraries
                    After=network.target

                    [Service]
                    User=zookeeper
                    StateDirectory=zookeeper
                    StateDirectoryMode=0750
                    # With no peers QuorumPeerMain runs alone, and it also purges old snapshots.
                    ExecStart=/usr/bin/java -Xmx512m -cp /opt/storm/lib/* \
                        org.apache.storm.shade.org.apache.zookeeper.server.quorum.QuorumPeerMain \
                        /etc/lupa/zoo.cfg
                    Restart=always
                    RestartSec=5
                    SuccessExitStatus=143
                    NoNewPrivileges=yes
                    ProtectSystem=strict
                    ProtectHome=yes
                    PrivateTmp=yes

                    [Install]
                    WantedBy=multi-user.target
                - path: /usr/local/sbin/lupa-setup
                  permissions: "0755"
                  content: |
                    #!/bin/bash
                    set -euo pipefail
                    /usr/local/sbin/lupa-install-storm
                    useradd --system --user-group --home-dir /var/lib/zookeeper \
                        --shell /usr/sbin/nologin zookeeper
                    systemctl daemon-reload
                    systemctl enable --now zookeeper storm@nimbus
                    for _ in {1..20}; do
                        sleep 10
                        if runuser -u storm -- /opt/storm/bin/storm list; then exit 0; fi
                    done
                    echo "Nimbus does not answer: see /var/log/storm/nimbus.log" >&2
                    exit 1
              runcmd:
                - [systemd-run, --no-block, --unit, lupa-report, /usr/local/sbin/lupa-report]
                - [/usr/local/sbin/lupa-setup]
            - Report: {"Fn::Base64": !FindInMap [Files, Report, Text]}
              InstallStorm: {"Fn::Base64": !FindInMap [Files, InstallStorm, Text]}
              StormUnit: {"Fn::Base64": !FindInMap [Files, StormUnit, Text]}
  Nimbus:
    Type: AWS::EC2::Instance
    DependsOn: [RouteOut, SubnetRoutes]
    CreationPolicy:
      ResourceSignal: {Timeout: PT1H}
    Properties:
      LaunchTemplate:
        LaunchTemplateId: !Ref NimbusTemplate
        Version: !GetAtt NimbusTemplate.LatestVersionNumber
      InstanceType: !Ref NimbusType
      SubnetId: !Ref Subnet
      Tags: [{Key: Name, Value: !Sub "${AWS::StackName}-nimbus"}]
  NimbusAddress:
    Type: AWS::EC2::EIP
    Properties:
      Domain: vpc
      InstanceId: !Ref Nimbus

  # The supervisors. A change to their launch template replaces them one at a time.

  SupervisorTemplate:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData:
        ImageId: !Ref ImageId
        InstanceType: !Ref SupervisorType
        KeyName: !Ref KeyName
        IamInstanceProfile: {Arn: !GetAtt StoreProfile.Arn}
        SecurityGroupIds: [!Ref SupervisorGroup]
        MetadataOptions: {HttpTokens: required, HttpPutResponseHopLimit: 1}
        BlockDeviceMappings:
          - {DeviceName: /dev/xvda, Ebs: {VolumeType: gp3, VolumeSize: 30, Encrypted: true}}
        UserData:
          Fn::Base64: !Sub
            - |
              #cloud-config
              package_update: true
              packages:
                [awscli, build-essential, curl, git, openjdk-17-jre-headless, procps, python3-dev, python3-venv]
              write_files:
                - path: /etc/lupa/stack.env
                  content: |
                    REGION='${AWS::Region}'
                    STACK='${AWS::StackId}'
                    RESOURCE=Supervisors
                    SECRET='${RedisPassword}'
                    NIMBUS='${Nimbus.PrivateIp}'
                    REDIS='${Redis.PrivateIp}'
                    STORM_VERSION='${StormVersion}'
                    STORM_SHA256='${StormSha256}'
                    LUPA_SOURCE='${LupaSource}'
                - {path: /usr/local/sbin/lupa-report, permissions: "0755", encoding: b64, content: "${Report}"}
                - {path: /usr/local/sbin/lupa-password, permissions: "0700", encoding: b64, content: "${Password}"}
                - {path: /usr/local/sbin/lupa-install-storm, permissions: "0755", encoding: b64, content: "${InstallStorm}"}
                - {path: /etc/systemd/system/lupa-prepare.service, encoding: b64, content: "${PrepareUnit}"}
                - {path: /etc/systemd/system/storm@.service, encoding: b64, content: "${StormUnit}"}
                - path: /etc/systemd/system/storm@supervisor.service.d/lupa.conf
                  content: |
                    [Unit]
                    Requires=lupa-prepare.service
                    After=lupa-prepare.service

                    [Service]
                    CacheDirectory=lupa
                    Environment=PATH=/opt/lupa/venv/bin:/usr/local/bin:/usr/bin:/bin
                    Environment=NUMBA_CACHE_DIR=/var/cache/lupa
                    EnvironmentFile=/run/lupa/redis.env
                - path: /usr/local/sbin/lupa-prepare
                  permissions: "0700"
                  content: |
                    #!/bin/bash
                    # Components inherit LUPA_REDIS from the supervisor, so no topology's config holds it.
                    set -euo pipefail
                    source /etc/lupa/stack.env
                    password=$(lupa-password)
                    printf 'LUPA_REDIS=redis://:%s@%s:6379\n' "$password" "$REDIS" >/run/lupa/redis.env
                - path: /usr/local/sbin/lupa-install
                  permissions: "0755"
                  content: |
                    #!/bin/bash
                    # Installs Lupa. A commit brings its lock file; a wheel has none.
                    set -euo pipefail
                    source /etc/lupa/stack.env
                    python3 -m venv /opt/lupa/venv
                    options=(--no-cache-dir)
                    if [[ $LUPA_SOURCE =~ ^git\+(.+)@(.+)$ ]]; then
                        git clone --quiet --no-checkout "${!BASH_REMATCH[1]}" /opt/lupa/source
                        git -C /opt/lupa/source checkout --quiet --detach "${!BASH_REMATCH[2]}"
                        LUPA_SOURCE=file:///opt/lupa/source
                        options+=(--constraint /opt/lupa/source/requirements.lock)
                    fi
                    /opt/lupa/venv/bin/pip install --quiet "${!options[@]}" "lupa-news[storm] @ $LUPA_SOURCE"
                    /opt/lupa/venv/bin/streamparse_run --help >/dev/null
                - path: /usr/local/sbin/lupa-setup
                  permissions: "0755"
                  content: |
                    #!/bin/bash
                    set -euo pipefail
                    /usr/local/sbin/lupa-install-storm
                    /usr/local/sbin/lupa-install
                    systemctl daemon-reload
                    systemctl enable --now storm@supervisor
                    systemd-run --wait --pipe --uid storm --property EnvironmentFile=/run/lupa/redis.env \
                        /opt/lupa/venv/bin/python -c \
                        'import os, redis; redis.from_url(os.environ["LUPA_REDIS"]).ping()'
                    # The supervisor opens this port once it has reached ZooKeeper.
                    for _ in {1..60}; do
                        sleep 5
                        if [ -n "$(ss --no-header --listening --tcp 'sport = 6628')" ]; then exit 0; fi
                    done
                    echo "The supervisor has not started: see /var/log/storm/supervisor.log" >&2
                    exit 1
              runcmd:
                - [systemd-run, --no-block, --unit, lupa-report, /usr/local/sbin/lupa-report]
                - [/usr/local/sbin/lupa-setup]
            - Report: {"Fn::Base64": !FindInMap [Files, Report, Text]}
              Password: {"Fn::Base64": !FindInMap [Files, Password, Text]}
              PrepareUnit: {"Fn::Base64": !FindInMap [Files, PrepareUnit, Text]}
              InstallStorm: {"Fn::Base64": !FindInMap [Files, InstallStorm, Text]}
              StormUnit: {"Fn::Base64": !FindInMap [Files, StormUnit, Text]}
  Supervisors:
    Type: AWS::AutoScaling::AutoScalingGroup
    DependsOn: [SupervisorsToZooKeeper, SupervisorsToNimbus, WorkersToWorkers]
    CreationPolicy:
      ResourceSignal: {Count: !Ref SupervisorCount, Timeout: PT1H}
    UpdatePolicy:
      AutoScalingRollingUpdate:
        MaxBatchSize: 1
        MinInstancesInService: 0
        WaitOnResourceSignals: true
        PauseTime: PT1H
        SuspendProcesses: [HealthCheck, ReplaceUnhealthy, AZRebalance]
    Properties:
      LaunchTemplate:
        LaunchTemplateId: !Ref SupervisorTemplate
        Version: !GetAtt SupervisorTemplate.LatestVersionNumber
      MinSize: !Ref SupervisorCount
      MaxSize: !Ref SupervisorCount
      DesiredCapacity: !Ref SupervisorCount
      VPCZoneIdentifier: [!Ref Subnet]
      Tags: [{Key: Name, Value: !Sub "${AWS::StackName}-supervisor", PropagateAtLaunch: true}]

Outputs:
  NimbusHost:
    Description: The public address for SSH, as the user "admin"
    Value: !Ref NimbusAddress
  RedisHost:
    Description: The private address of Redis
    Value: !GetAtt Redis.PrivateIp
  RedisSecret:
    Description: The ARN of the secret that holds Redis's password
    Value: !Ref RedisPassword
  RedisVolumeId:
    Description: The volume that holds the store, and outlives the stack
    Value: !Ref RedisVolume
  VpcId:
    Description: The VPC, for front ends or peering
    Value: !Ref Vpc
  SubnetId:
    Description: The subnet, for front ends
    Value: !Ref Subnet
  RouteTableId:
    Description: The route table, for a route to a peered VPC
    Value: !Ref RouteTable
