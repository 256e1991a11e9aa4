# Add cameras here, on the web page, or with `passerby camera add`. Changes apply without a restart.
# A password may be "${NAME}", with a line NAME=... in /etc/default/passerby.
data_dir: /var/lib/passerby
cameras: {}
