# Untested: this has not been built with rpmbuild. It is written for Fedora. Make the source with
#   git archive --prefix=gpurun-0.1.0/ -o ~/rpmbuild/SOURCES/gpurun-0.1.0.tar.gz HEAD
Name:           gpurun
Version:        0.1.0
Release:        1%{?dist}
Summary:        Run each program on the GPU that suits it
License:        MIT
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  cmake >= 4.4 gcc-c++ >= 16 libstdc++-static systemd-rpm-macros
BuildRequires:  cmake(CLI11) cmake(nlohmann_json) cmake(tomlplusplus)
BuildRequires:  pkgconfig(libdrm) pkgconfig(libelf) pkgconfig(libpci) pkgconfig(libsystemd)
BuildRequires:  pkgconfig(minizip) pkgconfig(squashfuse) pkgconfig(zlib)
Requires:       hwdata squashfuse-libs
Recommends:     kmod polkit

%description
On a machine with an integrated and a discrete GPU, gpurun looks at a program,
picks the GPU for it, and wakes the discrete card only when it is needed. It
also reserves cards for CUDA jobs, and says why a card is not asleep.

%package compat
Summary:        The optirun, primusrun and prime-run commands for gpurun
BuildArch:      noarch
Requires:       %{name} = %{version}-%{release}
Conflicts:      bumblebee primus

%description compat
Links to gpurun under the names of older launchers, for the scripts and game
settings that call them.

%prep
%autosetup

%build
%cmake -DGPURUN_TESTS=OFF
%cmake_build

%install
%cmake_install
%cmake_install --component compat
install -Dm644 data/shell/profile.sh %{buildroot}%{_sysconfdir}/profile.d/gpurun.sh

%post
%systemd_post gpurund.service gpurund.socket
%systemd_user_post gpurun-learn.service

%preun
%systemd_preun gpurund.service gpurund.socket gpurun-switch.socket gpurun-sleep.service
if [ $1 = 0 ] && [ -e /var/lib/gpurun/fixes.json ]; then gpurunctl doctor --undo || :; fi
%systemd_user_preun gpurun-learn.service

%postun
%systemd_postun_with_restart gpurund.service

%files
%license LICENSE
%doc README.md docs/*.md
%config(noreplace) %{_sysconfdir}/profile.d/gpurun.sh
%{_bindir}/gpurun*
%{_unitdir}/gpurun*
%{_userunitdir}/gpurun*
%{_udevrulesdir}/*gpurun*
%{_datadir}/gpurun/
%{_datadir}/dbus-1/*/org.gpurun.*
%{_datadir}/polkit-1/actions/org.gpurun.*
%{_datadir}/bash-completion/completions/gpurun*
%{_datadir}/fish/vendor_completions.d/gpurun*
%{_datadir}/zsh/site-functions/_gpurun*
%{_mandir}/man*/*gpurun*

%files compat
%{_bindir}/optirun
%{_bindir}/prime-run
%{_bindir}/primusrun
%{_mandir}/man1/optirun.1*
%{_mandir}/man1/prim*run.1*

%changelog
