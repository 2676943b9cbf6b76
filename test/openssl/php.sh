#!/usr/bin/env bash
# PHP with the provider preferred.
# shellcheck source=test/openssl/front_ends.sh
. "$GPUCRYPT_SOURCE/test/openssl/front_ends.sh"

need_programs "PHP" php

cat >unusable.php <<'END'
<?php
foreach (array_unique(openssl_get_cipher_methods()) as $name) {
  if (@openssl_cipher_iv_length($name) === false) echo "$name\n";
}
END
cat >encrypt.php <<'END'
<?php
[, $name, $key, $iv] = $argv;
echo openssl_encrypt(file_get_contents("plain"), $name, hex2bin($key), OPENSSL_RAW_DATA, hex2bin($iv));
END

lists_no_cipher_that_it_cannot_find() {
  diff <(php unusable.php) <(ours php unusable.php)
  ours php encrypt.php idea-cbc "${key:0:32}" "${iv:0:16}" >out
  ours "$OPENSSL" enc -d -idea-cbc -K "${key:0:32}" -iv "${iv:0:16}" -in out | cmp - plain
}

encrypts_on_the_device() {
  ours GPUCRYPT_ROUTE=gpu php encrypt.php aes-256-ctr "$key" "$iv" | cmp - plain.ctr
  on_gpu aes-256-ctr
}

check_provider "PHP can find each cipher that gpucrypt adds" lists_no_cipher_that_it_cannot_find
check_provider "PHP encrypts on the device" encrypts_on_the_device
finish
