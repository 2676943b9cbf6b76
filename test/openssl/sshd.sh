#!/usr/bin/env bash
# Real logins to an sshd that has gpucrypt as its default. The two ends talk over a pipe.
# shellcheck source=test/openssl/front_ends.sh
. "$GPUCRYPT_SOURCE/test/openssl/front_ends.sh"

PATH=$PATH:/usr/sbin
need_programs "sshd" sshd ssh
if ((EUID != 0)) || ! unshare --mount true; then
  skip "sshd" "it needs root and a mount namespace, for its own /run and /etc/passwd"
  finish
fi

# sshd forbids its sandboxed child to write files.
unset GPUCRYPT_STATS

for pair in host_key user_key; do ssh-keygen -q -t ed25519 -N '' -f $pair; done
echo "pipe $(<host_key.pub)" >known_hosts
printf '%s\n' "root:x:0:0::$scratch:/bin/sh" 'sshd:x:65000:65000::/run/sshd:/bin/false' >passwd
cat >sshd_config <<END
HostKey $scratch/host_key
AuthorizedKeysFile $scratch/user_key.pub
Ciphers +aes256-cbc,3des-cbc
RekeyLimit 32K
StrictModes no
UsePAM no
END
cat >serve <<END
mount -t tmpfs none /run && mkdir /run/sshd && mount --bind passwd /etc/passwd &&
  exec $(command -v sshd) -i -e -f $scratch/sshd_config
END

# logs_in CIPHER [NAME=VALUE...]: plain comes back whole, across several key exchanges.
logs_in() {
  timeout 60 ssh -F none -c "$1" -i user_key -o IdentitiesOnly=yes -o IdentityAgent=none \
    -o BatchMode=yes -o UserKnownHostsFile=known_hosts -o GlobalKnownHostsFile=/dev/null \
    -o "ProxyCommand=env OPENSSL_CONF=$scratch/ours.cnf ${*:2} unshare --mount sh serve" \
    root@pipe cat <plain >echoed && cmp plain echoed
}

is_dropped() {
  ! logs_in "$@"
}

# serves_every_cipher [SED-OPTION...]: with the example, as these options edit it.
serves_every_cipher() {
  sed -e '' "$@" "$GPUCRYPT_SOURCE/examples/openssl.cnf" >ours.cnf
  for cipher in aes128-ctr aes256-cbc 3des-cbc {aes256-gcm,chacha20-poly1305}@openssh.com; do
    logs_in "$cipher"
  done
  # There are no statistics, but a bad setting shows that its calls reach gpucrypt.
  is_dropped chacha20-poly1305@openssh.com GPUCRYPT_THREADS=many
}

fails_as_the_manual_warns() {
  is_dropped aes128-ctr
  logs_in aes128-ctr GPUCRYPT_CIPHERS=SYSTEM
}

check_provider "sshd serves every cipher" serves_every_cipher
check_engine "sshd serves every cipher beside the provider" serves_every_cipher \
  -e 's/^#engines/engines/'
check_engine "sshd serves every cipher" serves_every_cipher \
  -e 's/^#engines/engines/' -e '/^\(providers\|alg_section\) =/d'
check_engine "sshd needs CIPHERS=SYSTEM for AES-CTR" fails_as_the_manual_warns
finish
