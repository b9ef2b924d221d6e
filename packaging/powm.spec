# packaging/rpm builds the files and defines the powm_ macros.

# The files are final: the module must stay the very bytes that the command carries.
%global __os_install_post %{nil}
%global debug_package %{nil}
%global _build_id_links none
%global __requires_exclude pkg-config
# Every rpm from 4.14 reads xz.
%global _binary_payload w6.xzdio
# Two builds give the same bytes.
%global _buildhost reproducible
%global source_date_epoch_from_changelog 0
%global use_source_date_epoch_as_buildtime 1
%global clamp_mtime_to_source_date_epoch 1

Name: powm
Version: %{powm_version}
Release: 1
Summary: %{powm_summary}
License: Apache-2.0
# The command opens it at run time, so rpm cannot find this out.
Requires: (libcrypto.so.3()(64bit) or libcrypto.so.4()(64bit))
Requires(preun): coreutils
Requires(postun): coreutils

%description
%{powm_description}

%install
mkdir -p %{buildroot}
cp -a %{_topdir}/tree/usr %{buildroot}

%post -p /sbin/ldconfig

%preun -f %{_topdir}/before-removal

%postun -f %{_topdir}/after-removal

%files
%defattr(-, root, root)
/usr/bin/powm
/usr/include/*
/usr/lib/systemd/system/*
/usr/lib64/*.{a,so,so.*}
/usr/lib64/ossl-modules/powm.so
/usr/lib64/pkgconfig/*
/usr/share/bash-completion/completions/*
/usr/share/fish/vendor_completions.d/*
/usr/share/zsh/site-functions/*
%doc /usr/share/man/man1/*
%dir /usr/share/doc/powm
%doc /usr/share/doc/powm/[a-z]*
%doc /usr/share/doc/powm/{CHANGELOG,SECURITY}.md
%license /usr/share/doc/powm/*LICENSE*
